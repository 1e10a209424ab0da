/** The parts of the check that concern a cluster, or secrets, that this stack has not made. */
import { LAST_APPLIED_ANNOTATION, RECORD_ANNOTATION, REVISION_ANNOTATION } from "../protocol/annotations.ts";
import { parseConfig } from "../talos/config-change.ts";
import { SECRET_FIELDS } from "../talos/secrets.ts";
import { UserError } from "../util/errors.ts";
import { listed } from "../util/prose.ts";
import type { TalosContext } from "./context.ts";
import { identify, identifyAtFirstContact, inParallel } from "./observe/identify.ts";
import { observe } from "./observe/observe.ts";
import { adoptionRefusals, foreignDifferences, occupiedRefusals } from "./plan/adoption.ts";
import { type Refusal, refusal, refuse } from "./plan/plan.ts";
import { RefusedError } from "./reconcile.ts";
import { isControlPlane } from "./state.ts";
import { retryApi } from "./wait.ts";

function refuseAny(refusals: Refusal[]): void {
  if (refusals.length > 0) throw new RefusedError(refuse(refusals), "check");
}

/** A first `up` must not build over a cluster that is running, as it would after the loss of a state. */
export async function checkAddressesFree({ talos, input }: TalosContext): Promise<void> {
  const nodes = input.nodes.filter(({ dial, adopted }) => dial && !adopted);
  refuseAny((await inParallel.map(nodes, async (node) => occupiedRefusals(node, await identify(talos, node)))).flat());
}

/** `known` are the nodes that an earlier check has accepted. It is missing in the first `up`. */
export async function checkAdoption(context: TalosContext, known?: string[]): Promise<void> {
  const { input, kube } = context;
  const adopted = input.nodes.filter(({ adopted }) => adopted);
  const names = adopted.map(({ name }) => name).filter((name) => !known?.includes(name));
  if (names.length === 0) return;
  const observed = await observe({ ...context, input: { ...input, nodes: adopted } });
  refuseAny(adoptionRefusals(input, observed, names, !known));
  // In a first `up`, a record is that of a stack that has lost its state. Later it protects a machine of this stack.
  const annotations = { [RECORD_ANNOTATION]: null, [REVISION_ANNOTATION]: null, [LAST_APPLIED_ANNOTATION]: null };
  const stale = observed.nodes.filter(({ desired, kubeNode }) => !known && desired && kubeNode?.record);
  for (const { name } of stale) await retryApi(context, () => kube.patchNode(name, { metadata: { annotations } }));
}

/** Without `adopted`, a node would get a first config, all at once and whatever it takes, and a destroy would wipe it. */
export async function checkStillAdopted({ talos, input }: TalosContext, known: string[]): Promise<void> {
  const nodes = input.nodes.filter(
    ({ name, adopted, arrival }) => !adopted && arrival === "booted" && known.includes(name),
  );
  const refusals = await inParallel.map(nodes, async (node) => {
    const isEmpty = (await identifyAtFirstContact(talos, node)).kind === "maintenance";
    const message = `${node.path}.adopted is no longer true, but the machine is not in maintenance mode. Put it back: it stays until the machine is reinstalled.`;
    return isEmpty ? [] : [refusal("adoption-changes-node", message, node)];
  });
  refuseAny(refusals.flat());
}

const isSecret = (path: string): boolean => SECRET_FIELDS.some((field) => `${path}.`.startsWith(`${field}.`));

/** Other secrets would lock everyone out, or make etcd unreadable. So the control planes must be running with them already. */
export async function checkSecretsAccepted({ talos, input }: TalosContext): Promise<void> {
  const desired = parseConfig(input.baseConfigs.controlplane);
  const controlPlanes = input.nodes.filter((node) => isControlPlane(node) && node.dial);
  const answers = await inParallel.map(controlPlanes, async (node) => {
    if ((await identify(talos, node)).kind !== "reachable") return [];
    const fields = foreignDifferences((await talos.configs(node)).active, desired).filter(isSecret);
    return [fields.length > 0 ? `${node.name} runs with another ${listed(fields)}` : ""];
  });
  const problem = answers.flat().length === 0 ? "no control plane answers to them" : answers.flat().find(Boolean);
  if (problem)
    throw new UserError(
      `talosSecrets changes the cluster's secrets, but ${problem}. Nothing was changed. Put the setting back as it was. ` +
        "After `talosctl rotate-ca`, set it to the secrets of a control plane's present config.",
    );
}
