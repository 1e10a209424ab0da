/** The Talos API, through talosctl. Every flag here exists in talosctl 1.10 to 1.14, or is chosen by version. */
import { join } from "node:path";
import { once } from "es-toolkit/function";
import { minor } from "../model/versions.ts";
import type { TalosAccess, Target } from "../protocol/payloads.ts";
import type { RunningImage } from "../talos/adopted.ts";
import { type MachineConfig, parseConfig } from "../talos/config-change.ts";
import { oneRun, talosClient, talosconfig } from "../talos/credentials.ts";
import { runTool } from "../util/exec.ts";
import type { PrivateFolder } from "../util/private-folder.ts";
import type { Link, TalosClient } from "./talos.ts";

const PROBE_SECONDS = 15;
const ACTION_SECONDS = 60;

const CONTROL_PLANE_PODS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];

/** The lines of `upgrade-k8s` that mark its progress. Others repeat, or show manifests, which may hold secrets. */
const UPGRADE_PROGRESS =
  /^updating (manifests|"?kube-)|^ [<>] "[\d.]+": (pre-pulling|starting update|successfully updated)/;

/** The parts of Talos' resources that are read here, by resource type. */
interface Specs {
  nodename: { nodename: string };
  version: { version: string };
  extensions: { metadata: { name: string; version: string; extraInfo?: string } };
  platformmetadata: { platform: string };
  machinestatus: { stage: string; status: { unmetConditions?: { name: string; reason: string }[] | null } };
  staticpods: unknown;
  staticpodstatus: {
    containerStatuses?: { ready: boolean; restartCount: number; state: { running?: { startedAt: string } } }[];
  };
  addresses: { address: string };
  links: {
    type: string;
    kind?: string;
    hardwareAddr?: string;
    permanentAddr?: string;
    alias?: string;
    altNames?: string[];
  };
  disks: { dev_path: string };
  volumestatus: { phase: string; type?: string; encryptionProvider?: string };
  securitystate: { bootedWithUKI?: boolean; secureBoot?: boolean };
  machineconfig: string;
}

type Resource<Type extends keyof Specs> = { metadata: { id: string; updated: string }; spec: Specs[Type] };

/** `get --output json` prints one indented object after another. */
const parseResources = <Type extends keyof Specs>(output: string): Resource<Type>[] =>
  output.split(/^(?=\{)/m).flatMap((text) => (text.trim() ? [JSON.parse(text) as Resource<Type>] : []));

const toLink = ({ metadata, spec }: Resource<"links">): Link => ({
  name: metadata.id,
  isPhysical: spec.type === "ether" && !spec.kind,
  aliases: [spec.hardwareAddr, spec.permanentAddr, spec.alias, spec.altNames].flatMap((alias) => alias ?? []),
});

/** The Image Factory lists the schematic as an extension whose version is its id. Talos adds `modules.dep` by itself. */
function toImage(resources: Resource<"extensions">[]): RunningImage {
  const all = resources.map(({ spec }) => spec.metadata);
  const own = all.find(({ name }) => name === "schematic");
  const extensions = all.map(({ name }) => name).filter((name) => name !== "schematic" && name !== "modules.dep");
  return { id: own?.version, schematic: own?.extraInfo, extensions };
}

/** Cells may be empty or hold spaces, so a table is cut where its headings start. */
export function parseTable(output: string): Record<string, string>[] {
  const [header = "", ...rows] = output.split(/\r?\n/).filter((line) => line.trim());
  const columns = [...header.matchAll(/\S+(?: \S+)*/g)];
  return rows.map((row) =>
    Object.fromEntries(
      columns.map((column, at) => [column[0], row.slice(column.index, columns[at + 1]?.index).trim()]),
    ),
  );
}

/** The part of the client that needs no credentials and no node. */
export const offlineTalosctl = (folder: PrivateFolder): Pick<TalosClient, "patchConfig"> => ({
  async patchConfig(base, patches) {
    const flags = patches.flatMap((patch) => ["--patch", `@${folder.write(patch)}`]);
    return parseConfig(await runTool("talosctl", ["machineconfig", "patch", folder.write(base), ...flags]));
  },
});

/** A node's running config, read with a user's own talosconfig. */
export async function configWithTalosconfig(file: string, address: string): Promise<MachineConfig> {
  const args = ["get", "machineconfig", "--output", "json", "--nodes", address, "--endpoints", address];
  const output = await runTool("talosctl", args, { seconds: PROBE_SECONDS, env: { TALOSCONFIG: file } });
  return parseConfig(
    parseResources<"machineconfig">(output).find(({ metadata }) => metadata.id === "v1alpha1")?.spec ?? "",
  );
}

/** A client with credentials that are issued for this run. */
export function talosctl(access: TalosAccess, folder: PrivateFolder): TalosClient {
  const credentials = talosClient(access.authorities.os, oneRun(Date.now()));
  const env = { TALOSCONFIG: folder.write(talosconfig(access.cluster, credentials, [], [])) };
  const run = (node: Target, args: string[], seconds = PROBE_SECONDS, onLine?: (line: string) => void) =>
    runTool("talosctl", [...args, "--nodes", node.address, "--endpoints", node.dial], { seconds, env, onLine });
  const act = async (node: Target, args: string[], seconds = ACTION_SECONDS) => void (await run(node, args, seconds));
  const runInMaintenance = (address: string, args: string[]) =>
    runTool("talosctl", [...args, "--insecure", "--nodes", address], { seconds: PROBE_SECONDS, env });
  const get = async <Type extends keyof Specs>(node: Target, type: Type) =>
    parseResources<Type>(await run(node, ["get", type, "--output", "json"]));
  const getInMaintenance = async <Type extends keyof Specs>(address: string, type: Type) =>
    parseResources<Type>(await runInMaintenance(address, ["get", type, "--output", "json"]));
  const nodeSeconds = (): number => access.timeouts.nodeMinutes * 60;
  function resetVolumes(node: Target, labels: string): Promise<void> {
    const wipe = ["--wipe-mode", "system-disk", "--system-labels-to-wipe", labels];
    return act(node, ["reset", "--graceful=false", "--reboot", "--wait=false", ...wipe], PROBE_SECONDS);
  }
  const clientVersion = once(
    async () => /v\d+\.\d+\.\d+/.exec(await runTool("talosctl", ["version", "--client", "--short"]))?.[0] ?? "v1.0.0",
  );

  return {
    clientVersion,
    ...offlineTalosctl(folder),
    isValid: (config) =>
      runTool("talosctl", ["validate", "--mode", "cloud", "--config", folder.write(config)]).then(
        () => true,
        () => false,
      ),
    versionInMaintenance: async (address) => (await getInMaintenance(address, "version"))[0]?.spec.version ?? "",
    linksInMaintenance: async (address) => (await getInMaintenance(address, "links")).map(toLink),
    disksInMaintenance: async (address) => (await getInMaintenance(address, "disks")).map(({ spec }) => spec.dev_path),
    async applyFirstConfig(address, config, how) {
      const flags = ["--file", folder.write(config), ...(how === "dry-run" ? ["--dry-run"] : [])];
      await runInMaintenance(address, ["apply-config", ...flags]);
    },
    nodeName: async (node) => (await get(node, "nodename"))[0]?.spec.nodename ?? "",
    version: async (node) => (await get(node, "version"))[0]?.spec.version ?? "",
    schematic: async (node) => toImage(await get(node, "extensions")).id,
    image: async (node) => toImage(await get(node, "extensions")),
    bootFacts: async (node) => ({
      platform: (await get(node, "platformmetadata"))[0]?.spec.platform ?? "metal",
      secureBoot: (await get(node, "securitystate"))[0]?.spec.secureBoot === true,
    }),
    async machineStatus(node) {
      const machine = (await get(node, "machinestatus"))[0]?.spec;
      const unmet = (machine?.status.unmetConditions ?? []).filter(({ name }) => name !== "nodeReady");
      return { stage: machine?.stage ?? "unknown", problems: unmet.map(({ name, reason }) => `${name}: ${reason}`) };
    },
    waitingServices: async (node) =>
      parseTable(await run(node, ["services"]))
        .filter(({ STATE }) => STATE === "Waiting")
        .map((row) => `the service ${row.SERVICE} holds the boot (${row["LAST EVENT"]})`),
    async staticPods(node) {
      const pods = (await get(node, "staticpods")).filter(({ metadata }) => CONTROL_PLANE_PODS.includes(metadata.id));
      const statuses = await get(node, "staticpodstatus");
      return pods.map(({ metadata: { id, updated } }) => {
        const found = statuses.find(({ metadata }) => metadata.id === `kube-system/${id}-${node.name}`);
        const [container] = found?.spec.containerStatuses ?? [];
        const startedAt = container?.state.running && Date.parse(container.state.running.startedAt);
        const status = container && { ready: container.ready, restarts: container.restartCount, startedAt };
        return { name: id, definedAt: Date.parse(updated), status };
      });
    },
    addresses: async (node) => (await get(node, "addresses")).map(({ spec }) => spec.address.replace(/\/.*/, "")),
    links: async (node) => (await get(node, "links")).map(toLink),
    async volumes(node) {
      const ready = (await get(node, "volumestatus")).filter(({ spec }) => spec.phase === "ready");
      return new Map(ready.map(({ metadata, spec }) => [metadata.id, spec.encryptionProvider === "luks2"]));
    },
    bootsWithGrub: async (node) => !(await get(node, "securitystate"))[0]?.spec.bootedWithUKI,
    async configs(node) {
      const texts = new Map((await get(node, "machineconfig")).map(({ metadata, spec }) => [metadata.id, spec]));
      const active = parseConfig(texts.get("v1alpha1") ?? "");
      const stored = texts.get("persistent") ?? active.text;
      return { active, stored: stored === active.text ? active : parseConfig(stored) };
    },
    bootId: async (node) => (await run(node, ["read", "/proc/sys/kernel/random/boot_id"])).trim(),
    // talosctl prints a table up to 1.13, and bare names from 1.14.
    hasEtcdData: async (node) => /(^|\s)member\s*$/m.test(await run(node, ["list", "/var/lib/etcd"])),
    hasJoined: async (node) => (await run(node, ["list", "/var/lib/kubelet/pki"])).includes("kubelet-client-current"),
    members: async (node) =>
      parseTable(await run(node, ["etcd", "members"])).map((row) => ({
        id: row.ID ?? "",
        name: row.HOSTNAME ?? "",
        address: /\/\/([^:,]+)/.exec(row["PEER URLS"] ?? "")?.[1] ?? "",
        learner: row.LEARNER === "true",
      })),
    async memberIsHealthy(node) {
      const [status] = parseTable(await run(node, ["etcd", "status"]).catch(() => ""));
      return status?.LEARNER === "false" && /[^0]/.test(status.LEADER ?? "") && !status.ERRORS;
    },
    bootstrap: (node) => act(node, ["bootstrap"]),
    snapshot: (node, file) => act(node, ["etcd", "snapshot", file], nodeSeconds()),
    async copyDatabase(node, to) {
      await act(node, ["copy", "/var/lib/etcd/member/snap/db", to], nodeSeconds());
      return join(to, "db");
    },
    async wipeEtcd(node) {
      // From Talos 1.14, etcd may have a partition of its own.
      const volume = (await get(node, "volumestatus")).find(({ metadata }) => metadata.id === "ETCD");
      await resetVolumes(node, volume?.spec.type === "partition" ? "ETCD" : "EPHEMERAL");
    },
    recover: (node, snapshot) => act(node, ["bootstrap", "--recover-from", snapshot], nodeSeconds()),
    restartKubelet: (node) => act(node, ["service", "kubelet", "restart"]),
    applyConfig: (node, config, mode) => act(node, ["apply-config", "--mode", mode, "--file", folder.write(config)]),
    tryConfig: (node, config, seconds) =>
      act(
        node,
        ["apply-config", "--mode", "try", "--timeout", `${seconds}s`, "--file", folder.write(config)],
        PROBE_SECONDS,
      ),
    reboot: (node) => act(node, ["reboot", "--wait=false"]),
    async upgrade(node, installer, force) {
      // From 1.13 talosctl drains by itself, through an endpoint that may not resolve here, and then waits for a CNI.
      const noDrain = minor(await clientVersion()) >= 13 ? ["--drain=false"] : [];
      const flags = ["--image", installer, "--wait=false", ...noDrain, ...(force ? ["--force"] : [])];
      await act(node, ["upgrade", ...flags], nodeSeconds());
    },
    install: (node, installer) => act(node, ["upgrade", "--image", installer, "--no-reboot"], nodeSeconds()),
    async upgradeKubernetes(node, { version, apiUrl, minutes }, onProgress) {
      // talosctl would treat every Node as a Talos node. The kubelets get their version with their next config.
      const flags = ["--upgrade-kubelet=false", "--with-docs=false", "--with-examples=false"];
      await run(
        node,
        ["upgrade-k8s", "--to", version.slice(1), "--endpoint", apiUrl, ...flags],
        minutes * 60,
        (line) => {
          if (UPGRADE_PROGRESS.test(line)) onProgress(line);
        },
      );
    },
    async leaveEtcd(node) {
      await act(node, ["etcd", "forfeit-leadership"]);
      await act(node, ["etcd", "leave"], 420);
    },
    removeMember: (through, id) => act(through, ["etcd", "remove-member", id]),
    reset: (node) => resetVolumes(node, "STATE,EPHEMERAL"),
  };
}
