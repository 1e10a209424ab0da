/** The rollout gives the new firewall rules only to the nodes that stay, and before the others have left. */
import type { KubeNode } from "../../clients/kube.ts";
import { contains, within } from "../../util/network.ts";
import { isControlPlane } from "../state.ts";
import { type Refusal, refusal } from "./plan.ts";

/** `before` and `after` are the ranges that the nodes admit each other from. Each is missing without the firewall. */
export function firewallRefusals(leaving: KubeNode[], before?: string[], after?: string[]): Refusal[] {
  const added = after?.filter((range) => before?.some((old) => within(range, old)) === false) ?? [];
  return leaving.flatMap((node) => {
    const shutOut = `nodeFirewall would shut ${node.name} out before it has left. Add ${node.address}/32 to nodeFirewall.nodeCidrs for this \`up\`.`;
    const shutsOut = `${node.name} is leaving, so its firewall would never admit ${added.join(", ")}, and etcd could lose its quorum. Add that to nodeFirewall.nodeCidrs in an \`up\` of its own first.`;
    if (after?.some((range) => contains(range, node.address)) === false)
      return refusal("firewall-blocks-node", shutOut, node);
    return isControlPlane(node) && added.length > 0 ? refusal("firewall-blocks-node", shutsOut, node) : [];
  });
}
