/** Carries out a plan's steps, and stops at the first batch in which one fails. */
import { REVISION_ANNOTATION } from "../../protocol/annotations.ts";
import { IMAGE_KERNEL_ARGS } from "../../talos/grub.ts";
import { patchConfig, ToolError } from "../../util/exec.ts";
import { type Session, wantedConfig } from "../context.ts";
import { healthOf, HealthWatch } from "../observe/health.ts";
import { identify, listMembers, ownerOf } from "../observe/observe.ts";
import { type Batch, reboots, type Step } from "../plan/steps.ts";
import { answers, healthProblems, isControlPlane, isNetworked, type Live, type LiveNode, named } from "../state.ts";
import { explaining, report, Stop, waitUntil } from "../wait.ts";
import { API_MINUTES, drainNode, patiently, uncordonNode } from "./drain.ts";
import { notReset, resetMachine } from "./reset.ts";
import { releaseVips } from "./vip.ts";

/**
 * How long a node has to stay healthy after a change. The kubelet looks for changed static pods every 20 s, and Talos
 * at its services every 5 s. A worker that has rebooted has started everything anew, so it needs no such time.
 */
const steadySeconds = (step: Step): number => (isControlPlane(step.node) ? 30 : reboots(step) ? 0 : 15);

const HANGS_IN_1_14_0 =
  "talosctl v1.14.0 can wait in vain for pods that it has upgraded (siderolabs/talos#14258); use a later v1.14";

const REMEDY: Record<Step["action"], string> = {
  upgrade: "Check talosVersion and extensions, and that the node reaches the Image Factory",
  "upgrade-k8s": "Mend what talosctl names",
  configure: "Correct or revert the edit",
  uncordon: "Check the Kubernetes API",
  evict: "Check the other control planes",
  remove: "No machine was deleted. Mend the cause",
};

export class Executor {
  readonly #session: Session;
  readonly #live: Live;
  readonly #networked: boolean;
  readonly #gone = new Set<LiveNode>();
  readonly #cordoned: Set<LiveNode>;

  constructor(session: Session, live: Live) {
    this.#session = session;
    this.#live = live;
    this.#networked = isNetworked(live);
    this.#cordoned = new Set(live.nodes.filter(({ node }) => node?.cordonedByUs));
  }

  async run(batches: Batch[]): Promise<void> {
    for (const batch of batches) {
      const results = await Promise.allSettled(batch.map((step) => this.#attempt(step)));
      const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason as Error] : []));
      if (errors.length > 0)
        throw (
          errors.find((error) => !(error instanceof Stop)) ?? new Stop(errors.map(({ message }) => message).join("\n"))
        );
    }
  }

  #attempt(step: Step): Promise<void> {
    const explain = (reason: string): string =>
      `${step.node.name}: ${step.action} failed: ${reason}\nThe rollout stopped there. ${REMEDY[step.action]}, then run \`pulumi up\` again: it resumes.`;
    return explaining(explain, () => this.#perform(step));
  }

  async #perform(step: Step): Promise<void> {
    const { node } = step;
    if (step.action === "evict") return this.#evict(node);
    if (step.action === "uncordon") return this.#uncordon(node);
    if (step.action === "upgrade-k8s") return this.#upgradeKubernetes(node);
    if (answers(node)) await this.#confirmIdentity(node);
    if (step.action === "configure" && step.change === "record") return this.#applyConfig(node, "no-reboot");
    if (node.member && !step.repair) await this.#awaitEtcd();
    if (step.action === "remove") return this.#remove(node);

    await this.#markAsChanging(node, step.repair);
    if (reboots(step)) await this.#drain(node, step.repair);
    // A drain can take long enough for another member to fail.
    if (reboots(step) && node.member && !step.repair) await this.#awaitEtcd();
    if (step.action === "upgrade") await this.#upgrade(step);
    else if (step.change === "reboot") await this.#reconfigureAtBoot(node);
    else await this.#applyConfig(node, "no-reboot");
    if (step.unchecked) return;
    await this.#awaitHealth(step);
    await this.#uncordon(node);
    report(`${node.name}: healthy`);
  }

  get #minutes(): number {
    return this.#session.input.timeouts.nodeMinutes;
  }

  get #controlPlanes(): LiveNode[] {
    return this.#live.nodes.filter((node) => isControlPlane(node) && answers(node) && !this.#gone.has(node));
  }

  /** Hours may have passed since the plan was made, and an address may have changed hands. */
  #confirmIdentity(node: LiveNode): Promise<void> {
    return waitUntil(`${node.name} to answer at ${node.dial}`, API_MINUTES, async () => {
      const identity = await identify(this.#session.talos, node);
      if (identity.kind === "silent") return identity.reason;
      if (identity.kind !== "ours") throw new Stop(`another machine now answers at ${node.dial}`);
    });
  }

  /** Talos 1.13 and later upgrade whatever etcd's state, so this check is the only one. */
  #awaitEtcd(): Promise<void> {
    const { talos } = this.#session;
    return waitUntil("every etcd member to be healthy", this.#minutes, async () => {
      const members = await listMembers(talos, this.#controlPlanes);
      if (!members) return "no control plane tells of etcd";
      const voters = members.filter(({ learner }) => !learner);
      const health = await Promise.all(
        voters.map(async (member) => {
          const owner = ownerOf(member, this.#live.nodes);
          return owner !== undefined && (await talos.memberIsHealthy(owner));
        }),
      );
      const unhealthy = voters.filter((_, at) => !health[at]);
      return unhealthy.length > 0 ? `${named(unhealthy)} not healthy` : undefined;
    });
  }

  #awaitHealth(step: Step): Promise<void> {
    const { node } = step;
    const watch = new HealthWatch(steadySeconds(step));
    return waitUntil(`${node.name} to be healthy`, this.#minutes, async () => {
      try {
        const health = await healthOf(this.#session, node);
        const problem = healthProblems(health).join("; ") || (await this.#problemInCluster(step));
        if (problem) watch.stopOnCrashLoop(node, health.pods);
        return watch.obstacle(problem, health.pods);
      } catch (error) {
        if (error instanceof ToolError) return watch.obstacle(error.message, []);
        throw error;
      }
    });
  }

  async #problemInCluster({ node, action }: Step): Promise<string | undefined> {
    const { talos, kube, input } = this.#session;
    if (isControlPlane(node) && !(await talos.memberIsHealthy(node))) return "its etcd member is not healthy";
    const registered = await kube.node(node.name);
    if (!registered) return "its Node has not registered";
    if (this.#networked && !registered.ready) return "its Node is not Ready";
    const lags = action === "configure" && registered.kubelet !== input.kubernetesVersion;
    return lags ? `its kubelet is still ${registered.kubelet}` : undefined;
  }

  /** A repair goes on without the API, which may be what is broken. */
  async #markAsChanging({ name, node }: LiveNode, repair = false): Promise<void> {
    const mark = (): Promise<void> =>
      this.#session.kube.patchNode(name, { metadata: { annotations: { [REVISION_ANNOTATION]: null } } });
    if (node) await (repair ? mark().catch(() => undefined) : patiently(mark));
  }

  async #drain(node: LiveNode, repair = false): Promise<void> {
    if (!node.node || (repair && !node.member?.healthy && isControlPlane(node))) return;
    if (await drainNode(this.#session.kube, node.node, this.#session.input.timeouts)) this.#cordoned.add(node);
  }

  async #uncordon(node: LiveNode): Promise<void> {
    if (this.#cordoned.delete(node)) await uncordonNode(this.#session.kube, node.name);
  }

  async #applyConfig(node: LiveNode, mode: "no-reboot" | "staged"): Promise<void> {
    if (!node.wanted) return;
    report(`${node.name}: applying the new config`);
    await this.#session.talos.applyConfig(node, await wantedConfig(this.#session, node.wanted), mode);
  }

  /** A node answers as before for a while after it has agreed to reboot, so only a new boot id proves that it did. */
  async #throughReboot(node: LiveNode, start: () => Promise<void>): Promise<void> {
    const { talos } = this.#session;
    const before = await talos.bootId(node);
    await start();
    await waitUntil(`${node.name} to reboot`, this.#minutes, async () =>
      (await talos.bootId(node)) === before ? "it has not gone down yet" : undefined,
    );
  }

  #reconfigureAtBoot(node: LiveNode): Promise<void> {
    return this.#throughReboot(node, async () => {
      await this.#applyConfig(node, "staged");
      report(`${node.name}: rebooting`);
      await this.#session.talos.reboot(node);
    });
  }

  async #upgrade({
    node,
    image: { installer, schematic },
    enablesKernelArgs,
  }: Step & { action: "upgrade" }): Promise<void> {
    const { talos, input, folder } = this.#session;
    if (enablesKernelArgs) {
      const { active } = await talos.configs(node);
      await talos.applyConfig(node, await patchConfig(folder, active, [IMAGE_KERNEL_ARGS]), "no-reboot");
    }
    report(`${node.name}: upgrading to ${installer}`);
    await this.#throughReboot(node, () =>
      talos.upgrade(node, installer, isControlPlane(node) && !node.member?.healthy),
    );
    await waitUntil(`${node.name} to run the new image`, API_MINUTES, async () => {
      const version = await talos.version(node);
      if (version !== input.talosVersion) return `it came back on Talos ${version}`;
      if ((await talos.schematic(node)) !== schematic) return "it came back with its old extensions";
    });
  }

  async #upgradeKubernetes(driver: LiveNode): Promise<void> {
    const { talos, kube, input } = this.#session;
    await this.#awaitEtcd();
    await patiently(() => kube.checkReady());
    report(`upgrading the Kubernetes control plane to ${input.kubernetesVersion}`);
    await explaining(
      (reason) => (this.#live.talosctlVersion === "v1.14.0" ? `${reason}\n${HANGS_IN_1_14_0}.` : reason),
      () => talos.upgradeKubernetes(driver, input.kubernetesVersion, kube.url, this.#controlPlanes.length),
    );
  }

  async #evict(node: LiveNode): Promise<void> {
    report(
      `${node.name}: ${node.wanted ? "was rebuilt; forgetting the old machine" : "is not working; removing it without a drain"}`,
    );
    this.#gone.add(node);
    const { member } = node;
    if (member) {
      const { talos } = this.#session;
      // etcd refuses changes for some seconds after it has lost a member.
      await waitUntil(`etcd to drop ${node.name}`, API_MINUTES, async () => {
        const [through] = this.#controlPlanes.filter((other) => other.member?.healthy);
        if (!through) throw new Stop("no healthy control plane is left");
        if ((await talos.members(through)).some(({ id }) => id === member.id))
          await talos.removeMember(through, member.id);
      });
    }
    await this.#forget(node);
  }

  async #remove(node: LiveNode): Promise<void> {
    await this.#drain(node);
    if (node.member) {
      await releaseVips(this.#session.talos, node);
      await this.#awaitEtcd();
      report(`${node.name}: leaving etcd`);
      await this.#session.talos.leaveEtcd(node);
    }
    this.#gone.add(node);
    await this.#forget(node);
  }

  /** The Node goes last: while it exists, an interrupted removal is found and finished by the next run. */
  async #forget(node: LiveNode): Promise<void> {
    const { talos, kube } = this.#session;
    if (node.leaving && node.node?.resetOnRemoval) {
      if (answers(node)) await this.#confirmIdentity(node).then(() => resetMachine(talos, node));
      else if (node.contact.kind === "silent") report(notReset(node));
    }
    if (node.node) await patiently(() => kube.deleteNode(node.name));
    report(`${node.name}: out of the cluster`);
  }
}
