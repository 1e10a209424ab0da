/** Sees the new nodes in, finishes what the rollout had to leave, and only then lets old nodes go. */
import type { DesiredNode } from "../protocol/payloads.ts";
import type { Session } from "./context.ts";
import { withGroupMembers } from "./observe/groups.ts";
import { healthOf } from "./observe/health.ts";
import { identify, inParallel, listMembers, ownerOf } from "./observe/observe.ts";
import { hardwareNotice } from "./plan/hardware.ts";
import { marksPatch } from "./plan/node-metadata.ts";
import { converge } from "./rollout.ts";
import { describeContact, healthProblems, isControlPlane, type KubeNode, type Live } from "./state.ts";
import { explaining, report, waitUntil } from "./wait.ts";

/** A booted node joins within seconds, unless it was taken out by a removal that the user has since reverted. */
const STRAY_MINUTES = 3;

const isNewcomer = (wanted: DesiredNode, node: KubeNode | undefined): boolean =>
  node?.record?.machineId !== wanted.machineId;

class Admission {
  readonly #session: Session;
  readonly #outsideSince = new Map<DesiredNode, number>();

  constructor(session: Session) {
    this.#session = session;
  }

  /** What keeps a new node from being in, if anything does. */
  async obstacle(wanted: DesiredNode, node: KubeNode | undefined): Promise<string | undefined> {
    const { talos, input } = this.#session;
    const contact = await identify(talos, wanted);
    if (contact.kind !== "ours") return describeContact({ contact, dial: wanted.dial });
    const health = await healthOf(this.#session, wanted);
    const outside = !node
      ? "its Node has not registered"
      : isControlPlane(wanted) && !(await talos.memberIsHealthy(wanted))
        ? "it does not vote in etcd"
        : undefined;
    if (outside && health.stage === "running") await this.#rebootIfStray(wanted);
    const notReady = input.hasCni && node && !node.ready ? ["its Node is not Ready"] : [];
    return [...(outside ? [outside] : []), ...healthProblems(health), ...notReady].join(", ") || undefined;
  }

  async #rebootIfStray(wanted: DesiredNode): Promise<void> {
    const { talos } = this.#session;
    const since = this.#outsideSince.get(wanted) ?? Date.now();
    this.#outsideSince.set(wanted, since);
    if (Date.now() - since < STRAY_MINUTES * 60_000) return;
    if (isControlPlane(wanted) && (await talos.hasEtcdData(wanted).catch(() => false))) return;
    this.#outsideSince.set(wanted, Infinity);
    report(`${wanted.name}: rebooting, so that it joins again`);
    await talos.reboot(wanted);
  }
}

async function awaitNewcomers(session: Session, newcomers: DesiredNode[]): Promise<void> {
  const admission = new Admission(session);
  const pending = new Set(newcomers);
  const explain = (reason: string): string =>
    `${reason}\nNo old node was removed and no machine deleted. Look at the node's console, then run \`pulumi up\` again. ` +
    "A machine that is back in maintenance mode, or that etcd has dropped, needs `pulumi up --replace`.";
  // Control planes join etcd one after another.
  const minutes = session.input.timeouts.nodeMinutes + newcomers.filter(isControlPlane).length;
  await explaining(explain, () =>
    waitUntil("the new nodes", minutes, async () => {
      const nodes = new Map((await session.kube.nodes()).map((node) => [node.name, node]));
      const obstacles = await inParallel.map([...pending], async (wanted) => {
        const obstacle = await admission
          .obstacle(wanted, nodes.get(wanted.name))
          .catch((error: Error) => error.message);
        if (obstacle) return [`${wanted.name}: ${obstacle}`];
        pending.delete(wanted);
        report(`${wanted.name}: has joined`);
        return [];
      });
      return obstacles.flat().slice(0, 20).join("; ");
    }),
  );
}

async function markNodes(session: Session, upToDate: (wanted: DesiredNode) => boolean): Promise<void> {
  const { kube, input } = session;
  await waitUntil("the Nodes to take their labels and taints", STRAY_MINUTES, async () => {
    const nodes = new Map((await kube.nodes()).map((node) => [node.name, node]));
    const failures = await inParallel.map(input.nodes, async (wanted) => {
      const node = nodes.get(wanted.name);
      const patch = node && marksPatch(node, wanted, upToDate(wanted) ? wanted.revision : undefined);
      if (!patch) return undefined;
      const failure = await kube
        .patchNode(wanted.name, patch)
        .catch((error: Error) => `${wanted.name}: ${error.message}`);
      const notice = hardwareNotice(node, wanted);
      if (!failure && notice && !node.restartAsked) report(notice);
      return failure;
    });
    return failures.find(Boolean);
  });
}

const answered = (live: Live): Set<string> =>
  new Set(live.nodes.filter(({ contact }) => contact.kind === "ours").map(({ name }) => name));

export async function settle(declared: Session): Promise<void> {
  const session = await withGroupMembers(declared);
  const { kube, input } = session;
  const isSkipped = ({ name }: DesiredNode): boolean => input.skipNodes.includes(name);
  let nodes = new Map<string, KubeNode>();
  await waitUntil("the Kubernetes API", input.timeouts.nodeMinutes, async () => {
    nodes = new Map((await kube.nodes()).map((node) => [node.name, node]));
  });
  // A control plane may have left etcd in a removal that was interrupted and then reverted.
  const members = await listMembers(session.talos, input.nodes.filter(isControlPlane));
  const inEtcd = new Set(members?.map((member) => ownerOf(member, input.nodes)));
  const mayBeOutside = (wanted: DesiredNode): boolean => isControlPlane(wanted) && !inEtcd.has(wanted);
  const newcomers = input.nodes.filter(
    (wanted) => !isSkipped(wanted) && (isNewcomer(wanted, nodes.get(wanted.name)) || mayBeOutside(wanted)),
  );
  const wantedNames = new Set(input.nodes.map(({ name }) => name));
  const oldControlPlanes = [...nodes.values()].filter((node) => isControlPlane(node) && !wantedNames.has(node.name));
  if (newcomers.some(isControlPlane) && oldControlPlanes.length > 0) await converge(session, "admit");
  await awaitNewcomers(session, newcomers);

  // Labels and taints come before any drain, so that evicted pods land where they should.
  await markNodes(session, () => false);
  const reached = answered(await converge(session, "settle"));
  await markNodes(session, (wanted) => reached.has(wanted.name) && !isSkipped(wanted));
}
