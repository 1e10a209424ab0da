/** Moves a VIP off a control plane that is about to leave etcd. */
import type { Target } from "../../protocol/payloads.ts";
import { parseDocuments } from "../../talos/config-change.ts";
import { configText, listAt } from "../../talos/network.ts";
import { isData, valueAt } from "../../util/data.ts";
import type { TalosContext } from "../context.ts";
import { API_MINUTES, waitUntil } from "../wait.ts";

const VIP_KINDS: unknown[] = ["Layer2VIPConfig", "HCloudVIPConfig"];

/** A machine config without its VIPs, and their addresses. */
export function withoutVips(text: string): { config: string; vips: string[] } {
  const all = parseDocuments(text).filter(isData);
  const kept = all.filter(({ kind }) => !VIP_KINDS.includes(kind));
  const links = kept
    .flatMap((document) => listAt(document, "machine", "network", "interfaces"))
    .flatMap((link) => [link, ...listAt(link, "vlans")])
    .filter(({ vip }) => vip);
  const vips = [
    ...all.filter((document) => !kept.includes(document)).map(({ name }) => name),
    ...links.map((link) => valueAt(link, ["vip", "ip"])),
  ].map(String);
  for (const link of links) delete link.vip;
  return { config: configText(kept), vips };
}

/**
 * Talos hands a VIP over through an election in etcd. A node that has left etcd cannot resign from it, so the VIP
 * would be away until that node's lease ends, a minute later. The same is true of the node that is next in the election, so every
 * control plane resigns before it leaves.
 */
export async function releaseVips(context: TalosContext<unknown>, node: Target): Promise<void> {
  const { talos, report } = context;
  const { config, vips } = withoutVips((await talos.configs(node)).active.text);
  if (vips.length === 0) return;
  report(`${node.name}: giving up ${vips.join(", ")}`);
  await talos.applyConfig(node, config, "no-reboot");
  await waitUntil(context, `${node.name} to give up its VIP`, API_MINUTES, async () => {
    const held = (await talos.addresses(node)).find((address) => vips.includes(address));
    return held && `it still has ${held}`;
  });
}
