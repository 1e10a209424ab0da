/** Gives a machine's kubelet a bootstrap token, waits for its Node, and sets that Node's labels and taints. */
import type { Payload } from "../../protocol/actions.ts";
import { RESTORE_ANNOTATION } from "../../protocol/annotations.ts";
import { uncordonNode } from "../../reconcile/execute/drain.ts";
import { nodeMetadataPatch } from "../../reconcile/plan/node-metadata.ts";
import { waitUntil } from "../../reconcile/wait.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { hasCertificate, type UbuntuContext } from "./context.ts";

type AdmitContext = UbuntuContext<Payload<"ubuntu-admit">>;

const secretName = (token: string): string => `bootstrap-token-${token.slice(0, 6)}`;

/** Talos approves the certificate requests of this group. The token expires by itself if this run is killed. */
function tokenSecret({ input: { name, facts, timeouts }, clock }: AdmitContext): object {
  return {
    apiVersion: "v1",
    kind: "Secret",
    type: "bootstrap.kubernetes.io/token",
    metadata: { name: secretName(facts.token), namespace: "kube-system" },
    stringData: {
      description: `Joins ${name}`,
      "token-id": facts.token.slice(0, 6),
      "token-secret": facts.token.slice(7),
      expiration: new Date(clock.now() + (timeouts.nodeMinutes + 5) * 60_000).toISOString().replace(/\.\d+Z$/, "Z"),
      "usage-bootstrap-authentication": "true",
      "auth-extra-groups": "system:bootstrappers:nodes",
    },
  };
}

/** The Node must be Ready only after a drain, because a new node's readiness depends on the CNI. */
async function awaitNode(context: AdmitContext, needsToken: boolean): Promise<void> {
  const { kube, ssh, input } = context;
  const failure = await waitUntil(context, "its Node", input.timeouts.nodeMinutes, async () => {
    const node = await kube.node(input.name);
    if (!node?.alive || (needsToken && !(await hasCertificate(ssh)))) return "its kubelet has not registered";
    if (node.kubelet !== input.facts.kubernetesVersion) return `its kubelet is still ${node.kubelet}`;
    if (node.cordonedByUs && !node.ready) return "it is not Ready";
  }).catch(messageOf);
  if (failure === undefined) return;
  const journal = ssh.sudo("journalctl", "--unit=kubelet", "--lines=25", "--no-pager", "--output=cat");
  const log = (await journal.catch(messageOf)).trim().replace(/^(.{0,400}).*$/gm, "  $1");
  const advice = "Fix the cause, then run `pulumi up` again. The kubelet's log ends:";
  throw new UserError(`${input.name}: ${failure}. ${advice}\n${log}`);
}

/** After a restore, a kubelet has a stale cache, and does not register again by itself. True if it was restarted. */
async function restartAfterRestore({ kube, ssh, input: { name, restore }, report }: AdmitContext): Promise<boolean> {
  if (!restore || (await kube.node(name))?.restartedAfterRestore === restore) return false;
  const failure = await ssh.sudo("systemctl", "restart", "kubelet").then(() => undefined, messageOf);
  if (failure) report(`${name}: its kubelet was not restarted after the restore: ${failure}`);
  return !failure;
}

export async function admit(context: AdmitContext): Promise<void> {
  const { kube, ssh, input, report } = context;
  const { name, facts, labels, taints, maxUnavailable = 1 } = input;
  const isRestarted = await restartAfterRestore(context);
  // An edit of labels runs this too, and must not depend on SSH.
  const needsToken =
    facts.token !== "" && !((await kube.node(name))?.alive && (await hasCertificate(ssh).catch(() => true)));
  try {
    if (needsToken) await kube.apply(tokenSecret(context));
    await awaitNode(context, needsToken);
  } finally {
    if (needsToken) await kube.delete("secret", "kube-system", secretName(facts.token)).catch(() => undefined);
  }

  await waitUntil(context, `${name} to take its labels and taints`, 1, async () => {
    const node = await kube.node(name);
    if (!node) return "its Node is gone";
    const { address } = node;
    const patch = nodeMetadataPatch(node, { address, dial: address, maxUnavailable, fixed: {}, labels, taints });
    if (patch) await kube.patchNode(name, patch);
    if (isRestarted) await kube.patchNode(name, { metadata: { annotations: { [RESTORE_ANNOTATION]: input.restore } } });
    if (node.cordonedByUs) await uncordonNode(context, name);
  });
  report(`${name}: is a node, at ${facts.kubernetesVersion}`);
}
