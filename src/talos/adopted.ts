/**
 * An adopted node keeps the values that make it the machine it is, and those that this project would write differently
 * to the same effect. They stay on the node, and not in the stack file, so that no new node inherits them.
 */
import { isDeepStrictEqual } from "node:util";
import { xor } from "es-toolkit/array";
import { parse } from "yaml";
import { type Data, valueAt } from "../util/data.ts";
import { type MachineConfig, parseConfig, textAt } from "./config-change.ts";
import { configText, writtenMain } from "./network.ts";

/** What a node says of the image that it runs. */
export interface RunningImage {
  /** Missing if the image is not from the Image Factory. */
  id?: string;
  /** The schematic's YAML, which older images lack. */
  schematic?: string;
  extensions: string[];
}

/** The parts of a schematic that the settings can express. */
export interface ImageSettings {
  extensions: string[];
  kernelArgs: string[];
  overlay?: { name: string; image: string };
}

export function imageSettingsOf({ schematic, extensions }: Omit<RunningImage, "id">): ImageSettings {
  if (!schematic) return { extensions: extensions.map((name) => `siderolabs/${name}`).sort(), kernelArgs: [] };
  const { overlay, customization } = parse(schematic) as { overlay?: ImageSettings["overlay"]; customization?: Data };
  const listAt = (...path: string[]): string[] => (valueAt(customization, path) ?? []) as string[];
  return {
    extensions: listAt("systemExtensions", "officialExtensions").toSorted(),
    kernelArgs: listAt("extraKernelArgs"),
    ...(overlay?.name && { overlay: { name: overlay.name, image: overlay.image } }),
  };
}

/** A schematic's id depends on the order of its extensions, and an image from ghcr.io has none. So contents are compared. */
export const hasSchematic = (image: RunningImage, schematic: string): boolean =>
  isDeepStrictEqual(imageSettingsOf(image), imageSettingsOf({ schematic, extensions: [] }));

/** No setting or patch can change these on an adopted node. */
export const OWN_FIELDS = [
  "machine.network.hostname",
  "machine.kubelet.extraConfig.providerID",
  "machine.install.disk",
  "machine.install.diskSelector",
  "machine.features.kubePrism",
  "machine.nodeTaints",
  "persist",
];

export const SAN_FIELDS = ["machine.certSANs", "cluster.apiServer.certSANs"];

const SCHEDULING = "cluster.allowSchedulingOnControlPlanes";

const at = (root: unknown, field: string): unknown => valueAt(root, field.split("."));

/** Talos adds the endpoint's name and the node's addresses to its certificates by itself. */
export function explicitSans(config: MachineConfig, field: string): string[] {
  const implied = URL.parse(textAt(config, "cluster.controlPlane.endpoint"))?.hostname;
  const interfaces = (at(config.main, "machine.network.interfaces") ?? []) as Data[];
  const documents = Object.values(config.documents).filter(({ kind }) => kind === "Layer2VIPConfig");
  const vips = [...interfaces.map((link) => at(link, "vip.ip")), ...documents.map(({ name }) => name)];
  return ((at(config.main, field) ?? []) as string[]).filter((name) => name !== implied && !vips.includes(name));
}

function fieldsToKeep(desired: MachineConfig, running: MachineConfig, keepsImage: boolean): string[] {
  const both = (field: string, value: unknown): boolean =>
    [desired, running].every(({ main }) => at(main, field) === value);
  const isWorker = textAt(running, "machine.type") === "worker";
  const hasOwnKubeSpan =
    both("machine.network.kubespan.enabled", true) && !at(running.main, "machine.network.kubespan.mtu");
  return [
    ...OWN_FIELDS,
    ...SAN_FIELDS.filter((field) => xor(explicitSans(desired, field), explicitSans(running, field)).length === 0),
    ...(keepsImage ? ["machine.install.image", "machine.install.grubUseUKICmdline"] : []),
    // Only control planes read the CNI's name, and the setting `cni` has no word for a CNI from a URL.
    ...(isWorker || textAt(running, "cluster.network.cni.name") === "custom" ? ["cluster.network.cni"] : []),
    ...(isWorker || (at(running.main, SCHEDULING) === false && !at(desired.main, SCHEDULING)) ? [SCHEDULING] : []),
    // An upgrade by talosctl leaves the version of a proxy that is turned off as it was.
    ...(both("cluster.proxy.disabled", true) ? ["cluster.proxy.image"] : []),
    ...(hasOwnKubeSpan ? ["machine.network.kubespan.mtu", "machine.network.kubespan.filters"] : []),
  ];
}

/** Sets or removes a value. It also removes a map that this leaves empty, unless the source has that map. */
function copy(target: Data, source: unknown, [key = "", ...rest]: string[]): void {
  const value = valueAt(source, [key]);
  if (rest.length > 0) copy((target[key] ??= {}) as Data, value, rest);
  else target[key] = value;
  const isEmpty = rest.length === 0 || Object.keys(target[key] as Data).length === 0;
  if (value === undefined && isEmpty) delete target[key];
}

/** The desired config of an adopted node. `keepsImage`: the node runs the desired image, whatever its config names. */
export function withOwnValues(desired: MachineConfig, running: MachineConfig, keepsImage: boolean): MachineConfig {
  const [main, own] = [writtenMain(desired), writtenMain(running)];
  const sections = Object.keys({ ...(main.machine as Data), ...(own.machine as Data) }).map((key) => `machine.${key}`);
  const empty = sections.filter((field) => [desired, running].every(({ main }) => at(main, field) === undefined));
  const hasKubeSpanDocument = Object.values(running.documents).some(({ kind }) => kind === "KubeSpanConfig");
  const kubeSpan = hasKubeSpanDocument && at(main, "machine.network.kubespan.enabled") === true;
  const fields = [
    ...fieldsToKeep(desired, running, keepsImage),
    ...empty,
    ...(kubeSpan ? ["machine.network.kubespan"] : []),
  ];
  for (const field of fields) copy(main, own, field.split("."));
  const isOwn = ({ kind }: Data): boolean => kind === "HostnameConfig" || (kubeSpan && kind === "KubeSpanConfig");
  const documents = [
    ...Object.values(desired.documents).filter((document) => !isOwn(document)),
    ...Object.values(running.documents).filter(isOwn),
  ];
  return parseConfig(configText([main, ...documents]));
}

/** The fields that taking a node over may change. */
export const isOurMetadata = (field: string): boolean =>
  /^machine\.node(Labels|Annotations)\.talos-anywhere\//.test(field);
