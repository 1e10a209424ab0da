import type { Clock } from "../clients/clock.ts";
import type { KubeClient } from "../clients/kube.ts";
import type { ProxmoxClient } from "../clients/proxmox.ts";
import type { TalosClient } from "../clients/talos.ts";
import type { DesiredNode, DesiredState, ProxmoxAccess } from "../protocol/payloads.ts";
import type { MachineConfig } from "../talos/config-change.ts";

/** An action's input, and everything through which it reaches the outside world. */
export interface Context<Input = unknown> {
  input: Input;
  kube: KubeClient;
  clock: Clock;
  /** Shows a line of progress to the operator. */
  report: (line: string) => void;
  /** Like `report`, for a line that must still be on the screen when the `up` has ended. */
  warn: (line: string) => void;
}

export type TalosContext<Input = DesiredState> = Context<Input> & {
  talos: TalosClient;
  proxmox?: (access: ProxmoxAccess) => ProxmoxClient;
};

const rendered = new WeakMap<DesiredNode, Promise<MachineConfig>>();

export function desiredConfig({ input, talos }: TalosContext, node: DesiredNode): Promise<MachineConfig> {
  const config = rendered.get(node) ?? talos.patchConfig(input.baseConfigs[node.role], node.patches);
  rendered.set(node, config);
  return config;
}
