/** Compares machine configs. */
import { isDeepStrictEqual } from "node:util";
import { differenceWith } from "es-toolkit/array";
import { mapValues, omit, omitBy } from "es-toolkit/object";
import { parseAllDocuments } from "yaml";
import { minor } from "../model/versions.ts";
import { type Data, isData, mergeDeep, valueAt } from "../util/data.ts";
import { TUNNEL_LINK } from "./tunnel.ts";

/**
 * What Talos 1.10 to 1.13 applies without a reboot (`CanApplyImmediate`), besides `cluster` and the other documents.
 * Talos 1.14 accepts any change at once, but some of the rest take effect only at boot, so the list holds there too.
 */
const LIVE_MACHINE_KEYS =
  `ca acceptedCAs time certSANs install network sysfs sysctls logging controlPlane kubelet kernel
  registries pods seccompProfiles nodeAnnotations nodeLabels nodeTaints`.split(/\s+/);
const LIVE_FEATURES = ["kubernetesTalosAPIAccess", "kubePrism", "hostDNS", "imageCache", "nodeAddressSortAlgorithm"];

/** What it takes to give a node its desired config. `install-only` changes only what a later install would use. */
export type ConfigChange = "none" | "install-only" | "live" | "reboot";

export interface MachineConfig {
  text: string;
  main: Data;
  documents: Record<string, Data>;
}

const isBlank = (value: unknown): boolean =>
  value === null || value === undefined || ((isData(value) || Array.isArray(value)) && Object.keys(value).length === 0);

/** Talos releases differ in which empty sections they write. Deeper down, an empty map can mean something. */
function withoutBlanks(data: Data, depth: number): Data {
  const inner = mapValues(data, (value) => (isData(value) && depth > 1 ? withoutBlanks(value, depth - 1) : value));
  return omitBy(inner, isBlank);
}

const without = (data: unknown, keys: string[]): Data => omit(isData(data) ? data : {}, keys);

export const parseDocuments = (text: string): unknown[] =>
  parseAllDocuments(text, { merge: true }).map((document) => document.toJS() as unknown);

export function parseConfig(text: string): MachineConfig {
  const parsed = parseDocuments(text);
  // talosctl before 1.12 encodes the config of a newer node twice.
  if (typeof parsed[0] === "string") return parseConfig(parsed[0] === text.trim() ? "" : parsed[0]);
  const all = parsed.filter(isData);
  const documents = all
    .filter(({ kind }) => kind)
    .map((document) => [JSON.stringify([document.kind, document.name]), document] as const);
  const main = omit(all.find(({ kind }) => !kind) ?? {}, ["persist"]);
  return { text, main: withoutBlanks(main, 2), documents: Object.fromEntries(documents) };
}

export function textAt({ main }: MachineConfig, path: string): string {
  const value = valueAt(main, path.split("."));
  return typeof value === "string" ? value : "";
}

/** The version in an image reference such as `ghcr.io/siderolabs/kubelet:v1.34.3`. */
export const imageVersion = (image: string): string =>
  /:(v\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)\.\d+)?)/.exec(image)?.[1] ?? "";

function needingReboot({ main }: MachineConfig): Data {
  const features = without(valueAt(main, ["machine", "features"]), LIVE_FEATURES);
  return { ...without(main.machine, LIVE_MACHINE_KEYS), features };
}

const documentsOf = ({ documents }: MachineConfig, kind: string): Data[] =>
  Object.values(documents).filter((document) => document.kind === kind);

const modulesOf = ({ main }: MachineConfig): Data[] =>
  [valueAt(main, ["machine", "kernel", "modules"])].flat().filter(isData);

const lacksAny = (list: Data[], items: Data[]): boolean => differenceWith(items, list, isDeepStrictEqual).length > 0;

/** Up to Talos 1.13, containerd reads the registries' credentials only when it starts. */
function registryAuth(config: MachineConfig): unknown[] {
  const registries = Object.entries(without(valueAt(config.main, ["machine", "registries", "config"]), []));
  const older = registries.map(([host, registry]) => [host, valueAt(registry, ["auth"])]).filter(([, auth]) => auth);
  return [Object.fromEntries(older), documentsOf(config, "RegistryAuthConfig")];
}

/** Talos sets a volume's keys up when it opens the volume. It opens a new user volume at once, and all others at boot. */
function changesEncryption(active: MachineConfig, desired: MachineConfig): boolean {
  const ids = Object.keys({ ...active.documents, ...desired.documents });
  return ids.some((id) => {
    const [before, after] = [active, desired].map(({ documents }) => documents[id]);
    const isOpen = (before ?? after)?.kind === "VolumeConfig" || (before && after);
    return isOpen && !isDeepStrictEqual(before?.encryption, after?.encryption);
  });
}

/** Talos accepts these changes at once, but they have no effect until the next boot. */
function takesEffectAtBoot(active: MachineConfig, desired: MachineConfig, talosVersion: string): boolean {
  const differs = (part: (config: MachineConfig) => unknown): boolean =>
    !isDeepStrictEqual(part(active), part(desired));
  const [loaded, modules] = [modulesOf(active), modulesOf(desired)];
  const reloaded = modules.filter(({ name }) => loaded.some((module) => module.name === name));
  return (
    (textAt(desired, "machine.type") === "controlplane" && differs(({ main }) => valueAt(main, ["cluster", "etcd"]))) ||
    differs((config) => documentsOf(config, "EnvironmentConfig")) ||
    lacksAny(modules, loaded) ||
    lacksAny(loaded, reloaded) ||
    changesEncryption(active, desired) ||
    (minor(talosVersion) <= 13 && differs(registryAuth))
  );
}

/** An extension's service may wait for a kernel module or a config of its own, and block the boot until then. */
export function lacksExtensionConfig(active: MachineConfig, desired: MachineConfig): boolean {
  const parts = (config: MachineConfig): Data[] => [
    ...modulesOf(config),
    ...documentsOf(config, "ExtensionServiceConfig"),
  ];
  return lacksAny(parts(active), parts(desired));
}

/** The kinds whose changes are known to restart no service. */
const APPLIED_IN_PLACE =
  /^(TimeSync|KmsgLog|EventSink|Sysctl|Sysfs|KernelModule|StaticHost|Resolver|Registry(Mirror|TLS)|OOM|WatchdogTimer|UserVolume)Config$/;

/** What the kubelet, containerd, a static pod or another service may read only when it starts. */
const readAtStart = (config: MachineConfig): unknown[] => [
  ...["cluster", "machine.kubelet", "machine.features.kubePrism", "machine.pods"].map((path) =>
    valueAt(config.main, path.split(".")),
  ),
  registryAuth(config),
  omitBy(config.documents, ({ kind }) => APPLIED_IN_PLACE.test(String(kind))),
];

/** Talos applies such a change without a reboot, but restarts a service for it. */
export const restartsServices = (active: MachineConfig, desired: MachineConfig): boolean =>
  !isDeepStrictEqual(readAtStart(active), readAtStart(desired));

export const usesImageKernelArgs = ({ main }: MachineConfig): boolean =>
  valueAt(main, ["machine", "install", "grubUseUKICmdline"]) === true;

/** Only an upgrade needs `grubUseUKICmdline`, and that step sets it, so the key alone is no reason to touch a node. */
const installOf = ({ main }: MachineConfig): Data =>
  without(valueAt(main, ["machine", "install"]), ["grubUseUKICmdline"]);

const apartFromInstall = ({ main, documents }: MachineConfig): Data => ({
  ...main,
  machine: without(main.machine, ["install"]),
  documents,
});

/** `stored` is what the node will boot with, which differs from `active` if a config was staged but the node did not reboot. */
export function configChange(
  active: MachineConfig,
  stored: MachineConfig,
  desired: MachineConfig,
  talosVersion: string,
): ConfigChange {
  if (
    !isDeepStrictEqual(needingReboot(active), needingReboot(desired)) ||
    takesEffectAtBoot(active, desired, talosVersion)
  )
    return "reboot";
  if (!isDeepStrictEqual(apartFromInstall(active), apartFromInstall(desired))) return "live";
  const isStored = isDeepStrictEqual([stored.main, stored.documents], [active.main, active.documents]);
  return isStored && isDeepStrictEqual(installOf(active), installOf(desired)) ? "none" : "install-only";
}

/** The fields that hold a cloud machine's public address and id. */
const MACHINE_FIELDS = [
  ["machine", "certSANs"],
  ["cluster", "apiServer", "certSANs"],
  ["machine", "kubelet", "extraConfig", "providerID"],
];

/** Completes a config that was rendered without its machine, with the values that the machine has now. */
export function withMachineFields(partial: MachineConfig, active: MachineConfig): MachineConfig {
  const patches = MACHINE_FIELDS.filter((path) => valueAt(active.main, path) !== undefined).map(
    (path) => path.reduceRight((inner, key) => ({ [key]: inner }), valueAt(active.main, path)) as Data,
  );
  const main = patches.reduce((main, patch) => mergeDeep(main, patch), partial.main);
  // The tunnel's peers may be machines that do not exist yet.
  const links = [valueAt(active.main, ["machine", "network", "interfaces"])].flat().filter(isData);
  const interfaces = links.filter((link) => link.interface === TUNNEL_LINK);
  return {
    ...partial,
    main: interfaces.length > 0 ? mergeDeep(main, { machine: { network: { interfaces } } }, "add") : main,
  };
}

/** All of a config as one map, in which each further document has its kind and name as its key. */
export function asOneMap(config: MachineConfig): Data {
  const documents = Object.values(config.documents).map(({ kind, name, ...rest }) => {
    return [[kind, name].join(" ").trim(), rest] as const;
  });
  const machine = { ...(config.main.machine as Data), install: installOf(config) };
  return { ...config.main, machine, ...Object.fromEntries(documents) };
}
