/** Compares the link that a node's settings name with the links that its machine has. */
import type { Link } from "../../clients/talos.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import type { MachineConfig } from "../../talos/config-change.ts";
import { linkOf } from "../../talos/network.ts";
import { namesOf } from "../state.ts";

/** Only a `metal` node with `interface` or `mac` has a fixed address. */
export const staticLinkOf = (node: DesiredNode, config: MachineConfig): string | undefined =>
  node.fixed.address && linkOf(config, node.address);

export function linkProblems(link: string, links: Link[]): string[] {
  if (links.some(({ name, aliases }) => name === link || aliases.includes(link))) return [];
  const names = namesOf(links.filter(({ isPhysical }) => isPhysical));
  return [`puts the node's address on the interface ${link}, but the machine has only ${names}`];
}
