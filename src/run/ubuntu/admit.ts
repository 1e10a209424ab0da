/** Lets a machine's kubelet in, and sees its Node through to what the settings say. */
import type { AdmitInput } from "../../protocol/ubuntu.ts";
import { uncordonNode } from "../../reconcile/execute/drain.ts";
import { marksPatch } from "../../reconcile/plan/node-metadata.ts";
import { report, Stop, waitUntil } from "../../reconcile/wait.ts";
import { hasCertificate, type UbuntuSession } from "./session.ts";

const secretName = (token: string): string => `bootstrap-token-${token.slice(0, 6)}`;

/** Talos has its certificate requests approved for this group. The Secret ends by itself if this run is killed. */
function tokenSecret({ name, facts: { token }, timeouts }: AdmitInput): object {
  return {
    apiVersion: "v1",
    kind: "Secret",
    type: "bootstrap.kubernetes.io/token",
    metadata: { name: secretName(token), namespace: "kube-system" },
    stringData: {
      description: `Joins ${name}`,
      "token-id": token.slice(0, 6),
      "token-secret": token.slice(7),
      expiration: new Date(Date.now() + (timeouts.nodeMinutes + 5) * 60_000).toISOString().replace(/\.\d+Z$/, "Z"),
      "usage-bootstrap-authentication": "true",
      "auth-extra-groups": "system:bootstrappers:nodes",
    },
  };
}

/** Ready is asked for only after a drain, because a new node's readiness is the CNI's affair. */
function awaitNode({ kube, ssh, input }: UbuntuSession<AdmitInput>, needsToken: boolean): Promise<void> {
  return waitUntil("its Node", input.timeouts.nodeMinutes, async () => {
    const node = await kube.node(input.name);
    if (!node?.alive || (needsToken && !(await hasCertificate(ssh)))) return "its kubelet has not registered";
    if (node.kubelet !== input.facts.kubernetesVersion) return `its kubelet is still ${node.kubelet}`;
    if (node.cordonedByUs && !node.ready) return "it is not Ready";
  });
}

export async function admit(session: UbuntuSession<AdmitInput>): Promise<void> {
  const { kube, ssh, input } = session;
  const { name, facts, labels, taints } = input;
  // An edit of labels comes here too, and must not depend on SSH.
  const needsToken =
    facts.token !== "" && !((await kube.node(name))?.alive && (await hasCertificate(ssh).catch(() => true)));
  try {
    if (needsToken) await kube.apply(tokenSecret(input));
    await awaitNode(session, needsToken);
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    const log = await ssh
      .sudo("journalctl", "--unit=kubelet", "--lines=25", "--no-pager", "--output=cat")
      .catch((failure: Error) => `(${failure.message})`);
    const lines = log
      .trim()
      .split("\n")
      .map((line) => `  ${line.slice(0, 400)}`);
    throw new Stop(
      [
        `${name}: ${error.message}. Mend the cause, then run \`pulumi up\` again. The kubelet's log ends:`,
        ...lines,
      ].join("\n"),
    );
  } finally {
    if (needsToken) await kube.delete("secret", "kube-system", secretName(facts.token)).catch(() => undefined);
  }

  await waitUntil(`${name} to take its labels and taints`, 1, async () => {
    const node = await kube.node(name);
    if (!node) return "its Node is gone";
    const patch = marksPatch(node, {
      address: node.address,
      dial: node.address,
      maxUnavailable: 1,
      fixed: {},
      labels,
      taints,
    });
    if (patch) await kube.patchNode(name, patch);
    if (node.cordonedByUs) await uncordonNode(kube, name);
  });
  report(`${name}: is a node, at ${facts.kubernetesVersion}`);
}
