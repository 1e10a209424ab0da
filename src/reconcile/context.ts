import { Kubectl } from "../clients/kubectl.ts";
import { Talosctl } from "../clients/talosctl.ts";
import type { Access, DesiredNode, Wanted } from "../protocol/payloads.ts";
import { cached } from "../util/data.ts";
import { patchConfig, type PrivateFolder } from "../util/exec.ts";

/** One run's input, and its clients with their fresh credentials. */
export interface Session<Input extends Access = Wanted> {
  input: Input;
  folder: PrivateFolder;
  talos: Talosctl;
  kube: Kubectl;
}

export function openSession<Input extends Access>(input: Input, folder: PrivateFolder): Session<Input> {
  return { input, folder, talos: new Talosctl(input, folder), kube: new Kubectl(input, folder) };
}

const rendered = new Map<DesiredNode, Promise<string>>();

export const wantedConfig = ({ input, folder }: Session, node: DesiredNode): Promise<string> =>
  cached(rendered, node, () => patchConfig(folder, input.baseConfigs[node.role], node.patches));
