/** `talos-anywhere status`: the nodes as they are now, and each difference from the stack. */
import { parse } from "yaml";
import { openSsh } from "../clients/ssh.ts";
import type { ResourceStates } from "../model/deployed.ts";
import type { Login } from "../protocol/ubuntu.ts";
import { inParallel } from "../reconcile/observe/identify.ts";
import { observe } from "../reconcile/observe/observe.ts";
import { routeRefusal } from "../reconcile/plan/machines.ts";
import { childUrn, type DeployedCluster, inputsOf, schematicsIn } from "../reconcile/preview/deployed.ts";
import { groupLikeNodes } from "../reconcile/preview/differences.ts";
import { withDeployedMembers } from "../reconcile/preview/from-state.ts";
import { type NodeRow, talosRows, ubuntuRows } from "../reconcile/preview/status.ts";
import type { ObservedNode } from "../reconcile/state.ts";
import { expiryOf } from "../talos/certificates.ts";
import { parseConfig, textAt } from "../talos/config-change.ts";
import { TUNNEL_LINK } from "../talos/tunnel.ts";
import { valueAt } from "../util/data.ts";
import { isOnPath } from "../util/exec.ts";
import { PrivateFolder } from "../util/private-folder.ts";
import { counted } from "../util/prose.ts";
import { type BackupStatus, backupStatus, describeBackups } from "./backup.ts";
import { type ClusterOptions, contextFor, liveContextFor, openCluster } from "./cluster.ts";
import { requireTools } from "./stack.ts";
import { colourDiff, paint, table } from "./terminal.ts";

export interface StatusOptions extends ClusterOptions {
  json?: boolean;
}

interface Status {
  cluster: string;
  healthy: boolean;
  drifted: boolean;
  nodes: Record<string, NodeRow>;
  certificates: { name: string; expires: string; daysLeft: number }[];
  /** Missing without the setting `backup`. */
  backup?: BackupStatus;
  /** What is wrong with the cluster as a whole. */
  problems: string[];
}

const DAY = 86_400_000;
const SOON_DAYS = 30;
const EXPORTED = "exported kubeconfig and talosconfig";

/** Talos and the kubelet renew each node's own certificates by themselves. */
function certificatesOf({ urn, desired }: DeployedCluster, states: ResourceStates): Status["certificates"] {
  const config = parseConfig(desired.baseConfigs.controlplane);
  const kubeconfig = states[childUrn(urn, "", "pulumi:providers:kubernetes")]?.inputs?.kubeconfig;
  const certificates = {
    "Talos CA": textAt(config, "machine.ca.crt"),
    "Kubernetes CA": textAt(config, "cluster.ca.crt"),
    "etcd CA": textAt(config, "cluster.etcd.ca.crt"),
    [EXPORTED]:
      typeof kubeconfig === "string" && valueAt(parse(kubeconfig), ["users", 0, "user", "client-certificate-data"]),
  };
  return Object.entries(certificates).flatMap(([name, cert]) => {
    if (!cert) return [];
    const expires = expiryOf(cert as string);
    return { name, expires: expires.toISOString(), daysLeft: Math.floor((expires.getTime() - Date.now()) / DAY) };
  });
}

/** With any peer, by the machine's own clock. */
async function lastHandshake(login: Login, folder: PrivateFolder): Promise<number | null> {
  const script = `date +%s; wg show ${TUNNEL_LINK} latest-handshakes | cut -f 2`;
  const output = isOnPath("ssh")
    ? await openSsh(login, folder)
        .sudo("sh", "-c", script)
        .catch(() => "")
    : "";
  const [now = 0, ...times] = output.trim().split("\n").map(Number);
  return times.some(Boolean) ? now - Math.max(...times) : null;
}

async function statusOf(cluster: DeployedCluster, states: ResourceStates, folder: PrivateFolder): Promise<Status> {
  let context = await liveContextFor(cluster.desired, folder);
  const kubeNodes = await context.kube.nodes().catch(() => undefined);
  // Without the API, only the last `up` knows the members of groups.
  if (!kubeNodes) context = contextFor(withDeployedMembers(cluster.desired, cluster.desired), folder);
  const desired = context.input;
  const found = await observe(context);
  const unrouted = desired.nodes.map((node): ObservedNode => ({
    ...node,
    desired: node,
    leaving: false,
    probe: { kind: "unreachable", reason: "there is no route" },
  }));
  const observed = found.hasRoute ? found : { ...found, nodes: unrouted };
  const ubuntu = inputsOf(states, "ubuntu-admit").filter(
    ({ access }) => "cluster" in access && access.cluster === desired.cluster,
  );
  const rows = [
    ...talosRows({ deployed: cluster.desired, desired, schematics: schematicsIn(states) }, observed),
    ...ubuntuRows(ubuntu, desired.hasCni, kubeNodes),
  ];
  await inParallel.map(inputsOf(states, "ubuntu-tunnel"), async ({ name, login, values }) => {
    const [, row] = rows.find(([other]) => other === name) ?? [];
    if (row && values.ROUTES) row.handshakeSecondsAgo = await lastHandshake(login, folder);
  });
  const problems = [
    ...(observed.hasRoute ? [] : [routeRefusal(desired.nodes).message]),
    ...(observed.apiReachable ? [] : ["The Kubernetes API does not answer."]),
    ...(observed.etcdReachable ? [] : ["No control plane returns the list of etcd's members."]),
    ...(cluster.isFinished
      ? []
      : ["The last `pulumi up` did not finish. The nodes are compared with the last `up` that did finish."]),
  ];
  return {
    cluster: desired.cluster,
    healthy: problems.length === 0 && rows.every(([, row]) => row.problems.length === 0),
    drifted: rows.some(([, { differences, skipped }]) => differences.length > 0 && !skipped),
    nodes: Object.fromEntries(rows),
    certificates: certificatesOf(cluster, states),
    backup: await backupStatus(cluster.desired),
    problems,
  };
}

function cellsOf(
  name: string,
  { role, address, talos, kubernetes, etcd, problems, cordoned, skipped, differences }: NodeRow,
): string[] {
  const isUnreachable =
    problems.length > 0 && !talos && problems.some((problem) => problem.includes("does not answer"));
  const health = isUnreachable ? "unreachable" : problems.length > 0 ? "unhealthy" : "healthy";
  const drift = skipped ? "skipped" : differences.length > 0 ? "yes" : isUnreachable ? "-" : "no";
  return [
    name,
    role,
    address,
    talos ?? "-",
    kubernetes ?? "-",
    health + (cordoned ? ", cordoned" : ""),
    etcd ?? "-",
    drift,
  ];
}

function asText({ nodes, certificates, backup, problems, drifted }: Status): string {
  const rows = Object.entries(nodes);
  const heading = ["NODE", "ROLE", "ADDRESS", "TALOS", "KUBERNETES", "HEALTH", "ETCD", "DRIFT"];
  const reasons = [...problems, ...rows.flatMap(([name, row]) => row.problems.map((problem) => `${name}: ${problem}`))];
  const expiries = certificates.map(({ name, expires, daysLeft }) => {
    const remedy = name === EXPORTED && daysLeft < SOON_DAYS ? "; run `pulumi up` and export them again" : "";
    return [name, expires.slice(0, 10), (daysLeft < 0 ? "expired" : `in ${counted(daysLeft, "day")}`) + remedy];
  });
  const ubuntu = rows.flatMap(([name, { gpus, handshakeSecondsAgo: ago }]) =>
    gpus === undefined
      ? []
      : [[name, String(gpus), ago === undefined ? "-" : ago === null ? "none, or no answer over SSH" : `${ago} s ago`]],
  );
  const differences = groupLikeNodes(rows.map(([name, row]) => [name, row.differences]));
  return [
    ...table([heading, ...rows.map(([name, row]) => cellsOf(name, row))]),
    ...(reasons.length > 0 ? ["", ...reasons.map((reason) => paint("red", reason))] : []),
    ...(ubuntu.length > 0 ? ["", ...table([["UBUNTU NODE", "GPUS", "LAST HANDSHAKE"], ...ubuntu])] : []),
    "",
    ...table([["CERTIFICATE", "EXPIRES", ""], ...expiries]),
    ...(backup ? ["", describeBackups(backup)] : []),
    ...(differences.length > 0
      ? ["", "Differences from the stack. Lines with - are on the node, and lines with + are in the stack."]
      : []),
    ...differences.flatMap(colourDiff),
    ...(drifted ? ["", "To undo these differences on the nodes, run `talos-anywhere sync`."] : []),
  ].join("\n");
}

export async function status(options: StatusOptions): Promise<number> {
  requireTools("pulumi", "talosctl", "kubectl");
  const { cluster, states } = await openCluster(options);
  const found = await PrivateFolder.during((folder) => statusOf(cluster, states, folder));
  console.log(options.json ? JSON.stringify(found, null, 2) : asText(found));
  return found.healthy && !found.drifted ? 0 : 2;
}
