/** The Talos API, through talosctl. Every flag here exists in talosctl 1.10 to 1.14, or is chosen by version. */
import { minor } from "../model/versions.ts";
import type { Access, Target } from "../protocol/payloads.ts";
import { COMPONENTS, type StaticPod } from "../reconcile/observe/static-pods.ts";
import type { Health, Member } from "../reconcile/state.ts";
import { report } from "../reconcile/wait.ts";
import { oneRun, talosClient, talosconfig } from "../talos/credentials.ts";
import { valueAt } from "../util/data.ts";
import { type PrivateFolder, runTool } from "../util/exec.ts";

const PROBE_SECONDS = 15;
const ACTION_SECONDS = 420;

interface Resource {
  metadata: { id: string; updated: string };
  spec: unknown;
}

interface MachineStatus {
  stage: string;
  status: { unmetConditions?: { name: string; reason: string }[] | null };
}

interface PodStatus {
  containerStatuses?: { ready: boolean; restartCount: number; state: { running?: { startedAt: string } } }[];
}

/** The lines of `upgrade-k8s` that mark its progress. Others repeat, or show manifests, which may hold secrets. */
const UPGRADE_PROGRESS =
  /^updating (manifests|"?kube-)|^ [<>] "[\d.]+": (pre-pulling|starting update|successfully updated)/;

/** `get --output json` prints one indented object after another. */
const parseResources = (output: string): Resource[] =>
  output.split(/^(?=\{)/m).flatMap((text) => (text.trim() ? [JSON.parse(text) as Resource] : []));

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

export class Talosctl {
  readonly #folder: PrivateFolder;
  readonly #env: NodeJS.ProcessEnv;
  readonly #nodeSeconds: number;
  #version?: Promise<string>;

  constructor(access: Access, folder: PrivateFolder) {
    const client = talosClient(access.authorities.os, oneRun(Date.now()));
    this.#folder = folder;
    this.#env = { TALOSCONFIG: folder.write(talosconfig(access.cluster, client, [], [])) };
    this.#nodeSeconds = access.timeouts.nodeMinutes * 60;
  }

  #run(
    { address, dial }: Target,
    args: string[],
    seconds = PROBE_SECONDS,
    onLine?: (line: string) => void,
  ): Promise<string> {
    return runTool(
      "talosctl",
      [...args, "--nodes", address, "--endpoints", dial],
      seconds,
      this.#env,
      undefined,
      onLine,
    );
  }

  /** Succeeds only in maintenance mode: a configured node demands a client certificate. */
  #runInMaintenance(address: string, args: string[]): Promise<string> {
    return runTool("talosctl", [...args, "--insecure", "--nodes", address], PROBE_SECONDS, this.#env);
  }

  async #get(target: Target, type: string): Promise<Resource[]> {
    return parseResources(await this.#run(target, ["get", type, "--output", "json"]));
  }

  async #field(target: Target, type: string, field: string): Promise<string> {
    const value = valueAt((await this.#get(target, type))[0]?.spec, [field]);
    return typeof value === "string" ? value : "";
  }

  clientVersion(): Promise<string> {
    this.#version ??= runTool("talosctl", ["version", "--client", "--short"]).then(
      (output) => /v\d+\.\d+\.\d+/.exec(output)?.[0] ?? "v1.0.0",
    );
    return this.#version;
  }

  async versionInMaintenance(address: string): Promise<string> {
    const output = await this.#runInMaintenance(address, ["get", "version", "--output", "json"]);
    return String(valueAt(parseResources(output)[0]?.spec, ["version"]));
  }

  async applyFirstConfig(address: string, config: string, how: "apply" | "dry-run"): Promise<void> {
    const flags = ["--file", this.#folder.write(config), ...(how === "dry-run" ? ["--dry-run"] : [])];
    await this.#runInMaintenance(address, ["apply-config", ...flags]);
  }

  nodeName(target: Target): Promise<string> {
    return this.#field(target, "nodename", "nodename");
  }

  version(target: Target): Promise<string> {
    return this.#field(target, "version", "version");
  }

  /** The Image Factory lists the schematic as an extension whose version is its id. */
  async schematic(target: Target): Promise<string | undefined> {
    const extensions = (await this.#get(target, "extensions")).map(
      ({ spec }) => valueAt(spec, ["metadata"]) as { name: string; version: string },
    );
    return extensions.find(({ name }) => name === "schematic")?.version;
  }

  async machineStatus(target: Target): Promise<Health> {
    const machine = (await this.#get(target, "machinestatus"))[0]?.spec as MachineStatus | undefined;
    const unmet = (machine?.status.unmetConditions ?? []).filter(({ name }) => name !== "nodeReady");
    return { stage: machine?.stage ?? "unknown", problems: unmet.map(({ name, reason }) => `${name}: ${reason}`) };
  }

  /** The services that hold the boot, such as an extension's, of which the machine's status says nothing. */
  async waitingServices(target: Target): Promise<string[]> {
    return parseTable(await this.#run(target, ["services"]))
      .filter(({ STATE }) => STATE === "Waiting")
      .map((row) => `the service ${row.SERVICE} holds the boot (${row["LAST EVENT"]})`);
  }

  async staticPods(target: Target): Promise<StaticPod[]> {
    const defined = (await this.#get(target, "staticpods")).filter(({ metadata }) => COMPONENTS.includes(metadata.id));
    const statuses = await this.#get(target, "staticpodstatus");
    return defined.map(({ metadata: { id, updated } }) => {
      const found = statuses.find(({ metadata }) => metadata.id === `kube-system/${id}-${target.name}`);
      const [container] = (found?.spec as PodStatus | undefined)?.containerStatuses ?? [];
      const running = container?.state.running;
      const status = container && {
        ready: container.ready,
        restarts: container.restartCount,
        startedAt: running && Date.parse(running.startedAt),
      };
      return { name: id, definedAt: Date.parse(updated), status };
    });
  }

  async addresses(target: Target): Promise<string[]> {
    return (await this.#get(target, "addresses")).map(({ spec }) =>
      String(valueAt(spec, ["address"])).replace(/\/.*/, ""),
    );
  }

  async bootsWithGrub(target: Target): Promise<boolean> {
    return valueAt((await this.#get(target, "securitystate"))[0]?.spec, ["bootedWithUKI"]) !== true;
  }

  async configs(target: Target): Promise<{ active: string; stored: string }> {
    const resources = await this.#get(target, "machineconfig");
    const textOf = (id: string): string | undefined =>
      resources.find(({ metadata }) => metadata.id === id)?.spec as string | undefined;
    const active = textOf("v1alpha1") ?? "";
    return { active, stored: textOf("persistent") ?? active };
  }

  async bootId(target: Target): Promise<string> {
    return (await this.#run(target, ["read", "/proc/sys/kernel/random/boot_id"])).trim();
  }

  async hasEtcdData(target: Target): Promise<boolean> {
    // A table up to 1.13, and bare names from 1.14.
    return /(^|\s)member\s*$/m.test(await this.#run(target, ["list", "/var/lib/etcd"]));
  }

  async members(target: Target): Promise<Member[]> {
    return parseTable(await this.#run(target, ["etcd", "members"])).map((row) => ({
      id: row.ID ?? "",
      name: row.HOSTNAME ?? "",
      address: /\/\/([^:,]+)/.exec(row["PEER URLS"] ?? "")?.[1] ?? "",
      learner: row.LEARNER === "true",
    }));
  }

  /** True if the node's member answers, votes, follows a leader and has no alarm. */
  async memberIsHealthy(target: Target): Promise<boolean> {
    const [status] = parseTable(await this.#run(target, ["etcd", "status"]).catch(() => ""));
    return status?.LEARNER === "false" && /[^0]/.test(status.LEADER ?? "") && !status.ERRORS;
  }

  async bootstrap(target: Target): Promise<void> {
    await this.#run(target, ["bootstrap"], 60);
  }

  async applyConfig(target: Target, config: string, mode: "no-reboot" | "staged"): Promise<void> {
    await this.#run(target, ["apply-config", "--mode", mode, "--file", this.#folder.write(config)], 60);
  }

  async reboot(target: Target): Promise<void> {
    await this.#run(target, ["reboot", "--wait=false"], 60);
  }

  /** `force` passes the etcd check of nodes before 1.13, which would refuse to mend a member that is down. */
  async upgrade(target: Target, installer: string, force: boolean): Promise<void> {
    // From 1.13 talosctl drains by itself, through an endpoint that may not resolve here, and then waits for a CNI.
    const noDrain = minor(await this.clientVersion()) >= 13 ? ["--drain=false"] : [];
    const flags = ["--image", installer, "--wait=false", ...noDrain, ...(force ? ["--force"] : [])];
    await this.#run(target, ["upgrade", ...flags], this.#nodeSeconds);
  }

  /** Leaves the kubelets to the configs that follow: talosctl would take every Node for a Talos node. */
  async upgradeKubernetes(target: Target, version: string, apiUrl: string, controlPlanes: number): Promise<void> {
    const flags = [
      "--to",
      version.slice(1),
      "--endpoint",
      apiUrl,
      "--upgrade-kubelet=false",
      "--with-docs=false",
      "--with-examples=false",
    ];
    await this.#run(target, ["upgrade-k8s", ...flags], this.#nodeSeconds * controlPlanes, (line) => {
      if (UPGRADE_PROGRESS.test(line)) report(line);
    });
  }

  async leaveEtcd(target: Target): Promise<void> {
    await this.#run(target, ["etcd", "forfeit-leadership"], 60);
    await this.#run(target, ["etcd", "leave"], ACTION_SECONDS);
  }

  async removeMember(through: Target, id: string): Promise<void> {
    await this.#run(through, ["etcd", "remove-member", id], 60);
  }

  /** Wipes the node's config and data, and no other disk or partition. It comes back in maintenance mode. */
  async reset(target: Target): Promise<void> {
    const wipe = ["--wipe-mode", "system-disk", "--system-labels-to-wipe", "STATE,EPHEMERAL"];
    await this.#run(target, ["reset", "--graceful=false", "--reboot", "--wait=false", ...wipe]);
  }
}
