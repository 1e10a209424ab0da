/** Compares machine configs. */
import { isDeepStrictEqual } from "node:util";
import { parseAllDocuments } from "yaml";
import { minor } from "../model/versions.ts";
import type { ConfigChange } from "../reconcile/state.ts";
import { type Data, isData, mapValues, valueAt } from "../util/data.ts";

/**
 * What Talos 1.10 to 1.13 applies without a reboot (`CanApplyImmediate`), besides `cluster` and every further document.
 * Talos 1.14 accepts any change at once, but some of the rest take effect only at boot, so the list holds there too.
 */
const LIVE_MACHINE_KEYS = [
  ...["ca", "acceptedCAs", "time", "certSANs", "install", "network", "sysfs", "sysctls", "logging", "controlPlane"],
  ...["kubelet", "kernel", "registries", "pods", "seccompProfiles", "nodeAnnotations", "nodeLabels", "nodeTaints"],
];
const LIVE_FEATURES = ["kubernetesTalosAPIAccess", "kubePrism", "hostDNS", "imageCache", "nodeAddressSortAlgorithm"];

export interface MachineConfig {
  main: Data;
  documents: Data;
}

const isBlank = (value: unknown): boolean =>
  value === null || value === undefined || ((isData(value) || Array.isArray(value)) && Object.keys(value).length === 0);

/** Talos releases differ in which empty sections they write. Deeper down, an empty map can mean something. */
function withoutBlanks(data: Data, depth: number): Data {
  const inner = mapValues(data, (value) => (isData(value) && depth > 1 ? withoutBlanks(value, depth - 1) : value));
  return Object.fromEntries(Object.entries(inner).filter(([, value]) => !isBlank(value)));
}

const without = (data: unknown, keys: string[]): Data =>
  Object.fromEntries(Object.entries(isData(data) ? data : {}).filter(([key]) => !keys.includes(key)));

export function parseConfig(text: string): MachineConfig {
  const parsed = parseAllDocuments(text, { merge: true }).map((document) => document.toJS() as unknown);
  // talosctl before 1.12 encodes the config of a newer node twice.
  if (typeof parsed[0] === "string") return parseConfig(parsed[0] === text.trim() ? "" : parsed[0]);
  const all = parsed.filter(isData);
  const documents = all
    .filter(({ kind }) => kind)
    .map((document) => [JSON.stringify([document.kind, document.name]), document] as const);
  const main = without(
    all.find(({ kind }) => !kind),
    ["persist"],
  );
  return { main: withoutBlanks(main, 2), documents: Object.fromEntries(documents) };
}

export function textAt({ main }: MachineConfig, path: string): string {
  const value = valueAt(main, path.split("."));
  return typeof value === "string" ? value : "";
}

/** The version in an image reference such as `ghcr.io/siderolabs/kubelet:v1.34.3`. */
export const imageVersion = (image: string): string =>
  /:(v\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)\.\d+)?)/.exec(image)?.[1] ?? "";

function refusedLive({ main }: MachineConfig): Data {
  const features = without(valueAt(main, ["machine", "features"]), LIVE_FEATURES);
  return { ...without(main.machine, LIVE_MACHINE_KEYS), features };
}

const documentsOf = ({ documents }: MachineConfig, kind: string): Data[] =>
  Object.values(documents)
    .filter(isData)
    .filter((document) => document.kind === kind);

const modulesOf = ({ main }: MachineConfig): Data[] =>
  [valueAt(main, ["machine", "kernel", "modules"])].flat().filter(isData);

const lacksAny = (list: unknown[], items: unknown[]): boolean =>
  items.some((item) => !list.some((other) => isDeepStrictEqual(item, other)));

/** Up to Talos 1.13, containerd reads the registries' credentials only when it starts. */
function registryAuth(config: MachineConfig): unknown[] {
  const registries = Object.entries(without(valueAt(config.main, ["machine", "registries", "config"]), []));
  const older = registries.map(([host, registry]) => [host, valueAt(registry, ["auth"])]).filter(([, auth]) => auth);
  return [Object.fromEntries(older), documentsOf(config, "RegistryAuthConfig")];
}

/** A volume's keys are set up when it is opened. A user's volume that is new is opened at once. */
function changesEncryption(active: MachineConfig, wanted: MachineConfig): boolean {
  const ids = Object.keys({ ...active.documents, ...wanted.documents });
  return ids.some((id) => {
    const [before, after] = [active, wanted].map(({ documents }) => documents[id] as Data | undefined);
    const isOpen = (before ?? after)?.kind === "VolumeConfig" || (before && after);
    return isOpen && !isDeepStrictEqual(before?.encryption, after?.encryption);
  });
}

/** Talos takes these changes at once, but they have no effect until the next boot. */
function takesEffectAtBoot(active: MachineConfig, wanted: MachineConfig, talosVersion: string): boolean {
  const differs = (part: (config: MachineConfig) => unknown): boolean => !isDeepStrictEqual(part(active), part(wanted));
  const [loaded, modules] = [modulesOf(active), modulesOf(wanted)];
  const reloaded = modules.filter(({ name }) => loaded.some((module) => module.name === name));
  return (
    (textAt(wanted, "machine.type") === "controlplane" && differs(({ main }) => valueAt(main, ["cluster", "etcd"]))) ||
    differs((config) => documentsOf(config, "EnvironmentConfig")) ||
    lacksAny(modules, loaded) ||
    lacksAny(loaded, reloaded) ||
    changesEncryption(active, wanted) ||
    (minor(talosVersion) <= 13 && differs(registryAuth))
  );
}

/** An extension's service may wait for a kernel module or a config of its own, and hold the boot until then. */
export function lacksExtensionConfig(active: MachineConfig, wanted: MachineConfig): boolean {
  const parts = (config: MachineConfig): Data[] => [
    ...modulesOf(config),
    ...documentsOf(config, "ExtensionServiceConfig"),
  ];
  return lacksAny(parts(active), parts(wanted));
}

export const usesImageKernelArgs = ({ main }: MachineConfig): boolean =>
  valueAt(main, ["machine", "install", "grubUseUKICmdline"]) === true;

/** Only an upgrade reads `grubUseUKICmdline`, and sets it for itself, so that alone is no reason to touch a node. */
const installOf = ({ main }: MachineConfig): Data =>
  without(valueAt(main, ["machine", "install"]), ["grubUseUKICmdline"]);

const apartFromInstall = ({ main, documents }: MachineConfig): Data => ({
  ...main,
  machine: without(main.machine, ["install"]),
  documents,
});

/** `stored` is what the node will boot with, which differs from `active` after a reboot that never came. */
export function configChange(
  active: MachineConfig,
  stored: MachineConfig,
  wanted: MachineConfig,
  talosVersion: string,
): ConfigChange {
  if (!isDeepStrictEqual(refusedLive(active), refusedLive(wanted)) || takesEffectAtBoot(active, wanted, talosVersion))
    return "reboot";
  if (!isDeepStrictEqual(apartFromInstall(active), apartFromInstall(wanted))) return "live";
  return isDeepStrictEqual(installOf(active), installOf(wanted)) && isDeepStrictEqual(stored, active)
    ? "none"
    : "record";
}
