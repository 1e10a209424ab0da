/** The parts of a machine config that decide whether a node can be reached. */
import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import { type Data, isData, valueAt } from "../util/data.ts";
import { type MachineConfig, parseDocuments } from "./config-change.ts";

/** The kinds in Talos' `config/types/network` that set up links, addresses, routes or the firewall. */
const NETWORK_KIND = /^(Link|Bond|Bridge|VLAN|VRF|DHCPv|Dummy|Wireguard|Ethernet|Network|Routing|Blackhole|KubeSpan)/;

const isNetworkDocument = (document: Data): boolean => NETWORK_KIND.test(String(document.kind));

export const listAt = (root: unknown, ...path: string[]): Data[] => [valueAt(root, path)].flat().filter(isData);

const networkOf = ({ main, documents }: MachineConfig): unknown[] => [
  valueAt(main, ["machine", "network", "interfaces"]),
  valueAt(main, ["machine", "network", "kubespan"]),
  Object.values(documents).filter(isNetworkDocument),
];

export const changesNetwork = (active: MachineConfig, desired: MachineConfig): boolean =>
  !isDeepStrictEqual(networkOf(active), networkOf(desired));

/** Talos reads some words, such as `off`, as YAML 1.1 does. */
export const configText = (documents: unknown[]): string =>
  documents.map((document) => stringify(document, { version: "1.1", lineWidth: 0 })).join("---\n");

/** The main document in full. `main` lacks `persist` and the empty sections, and Talos would take their absence for a change. */
export const writtenMain = ({ text }: MachineConfig): Data =>
  parseDocuments(text)
    .filter(isData)
    .find(({ kind }) => !kind) ?? {};

/** The active config with the desired network. Talos can try it out even if the rest of the change needs a reboot. */
export function withNetworkOf(active: MachineConfig, desired: MachineConfig): string {
  const [interfaces, kubespan, documents] = networkOf(desired);
  const main = writtenMain(active);
  const machine = main.machine as Data;
  const network = { ...(machine.network as Data), interfaces, kubespan };
  const others = Object.values(active.documents).filter((document) => !isNetworkDocument(document));
  return configText([{ ...main, machine: { ...machine, network } }, ...others, ...(documents as Data[])]);
}

/** The name or the MAC address by which a config picks the link for this static address. */
export function linkOf({ main }: MachineConfig, address: string): string | undefined {
  const link = listAt(main, "machine", "network", "interfaces")
    .filter(({ bond, bridge, dummy, wireguard }) => !(bond ?? bridge ?? dummy ?? wireguard))
    .find(({ addresses }) => [addresses].flat().some((cidr) => String(cidr).startsWith(`${address}/`)));
  return (link?.interface ?? valueAt(link, ["deviceSelector", "hardwareAddr"])) as string | undefined;
}
