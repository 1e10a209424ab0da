import * as pulumi from "@pulumi/pulumi";
import { type GroupMember, isGroup, type Machine, type MachineGroup } from "../../src/model/machine.ts";
import type { UbuntuHost } from "../ubuntu/node.ts";

export interface NodeRow {
  name: string;
  role: string;
  platform: string;
  pool: string;
  address: string;
  publicAddress?: string;
  /** The Node's name in Kubernetes, if the platform gives it a different one. */
  nodeName?: string;
}

type UbuntuRow = Pick<UbuntuHost, "name" | "pool" | "address" | "nodeIp" | "tunnelAddress">;

/** The stack's `nodes` output. */
export function nodeTable(machines: (Machine | MachineGroup)[], ubuntu: UbuntuRow[]): pulumi.Output<NodeRow[]> {
  const rows = machines.map((machine): pulumi.Output<NodeRow[]> => {
    const { name, role, platform, pool } = machine;
    if (!isGroup(machine)) {
      const { address, publicAddress, nodeName } = machine;
      return pulumi.output([{ name, role, platform, pool, address, publicAddress, nodeName }]);
    }
    const rowOf = ({ name, address, dial }: GroupMember): NodeRow => {
      return { name, role, platform, pool, address, ...(dial !== address && { publicAddress: dial }) };
    };
    return pulumi.output(machine.members).apply((members) => members.map(rowOf));
  });
  const joined = ubuntu.map(({ name, pool = "ubuntu", address, tunnelAddress, nodeIp = tunnelAddress }) => {
    const addresses = { address: nodeIp ?? address, publicAddress: nodeIp && address };
    return { name, role: "worker", platform: "ubuntu", pool, ...addresses };
  });
  return pulumi.all([...rows, pulumi.output(joined)]).apply((lists) => lists.flat());
}
