/** `talosctl etcd`, in the formats of cmd/talosctl/cmd/talos/etcd.go. */
import { writeFileSync } from "node:fs";
import { refuse } from "../data.ts";
import type { Cluster } from "./cluster.ts";
import { table } from "./command-line.ts";
import type { Machine } from "./machine.ts";
import { snapshotOf } from "./snapshots.ts";
import type { World } from "./world.ts";

export function etcd(world: World, machine: Machine, cluster: Cluster, [verb, id]: string[], node: string): string {
  const own = cluster.memberOf(machine);
  if (!machine.config?.isControlPlane)
    refuse(`rpc error: code = Unimplemented desc = etcd ${verb} is only available on control plane nodes`);
  if (!own || machine.broken === "etcd")
    return refuse("rpc error: code = DeadlineExceeded desc = context deadline exceeded");
  if (verb === "status") {
    const leader = (cluster.hasQuorum && cluster.voters.find((member) => cluster.isUp(member))?.id) || "0".repeat(16);
    return table([
      [
        "NODE",
        "MEMBER",
        "DB SIZE",
        "IN USE",
        "LEADER",
        "RAFT INDEX",
        "RAFT TERM",
        "RAFT APPLIED INDEX",
        "LEARNER",
        "PROTOCOL",
        "STORAGE",
        "ERRORS",
      ],
      [
        node,
        own.id,
        "4.2 MB",
        "2.1 MB (50.00%)",
        leader,
        "912",
        "2",
        "912",
        String(own.learner),
        "3.6.7",
        "3.6.0",
        cluster.hasQuorum ? "" : "etcdserver: no leader",
      ],
    ]);
  }
  if (!cluster.hasQuorum) refuse("rpc error: code = Unknown desc = etcdserver: no leader");
  if (own.learner) refuse("rpc error: code = Unknown desc = etcdserver: rpc not supported for learner");
  switch (verb) {
    case "members":
      return table([
        ["NODE", "ID", "HOSTNAME", "PEER URLS", "CLIENT URLS", "LEARNER"],
        ...cluster.members.map(({ id, name, address, learner }) => [
          node,
          id,
          name,
          `https://${address}:2380`,
          `https://${address}:2379`,
          String(learner),
        ]),
      ]);
    case "snapshot":
      writeFileSync(id ?? "", snapshotOf(cluster));
      return "";
    case "forfeit-leadership":
      return cluster.members.length === 1 ? refuse("cannot forfeit leadership, only one member") : "";
    case "leave":
    case "remove-member": {
      const member = verb === "leave" ? own : cluster.members.find((other) => other.id === id);
      if (!member) return refuse("rpc error: code = NotFound desc = etcdserver: member not found");
      const rest = cluster.voters.filter((other) => other !== member);
      // etcd itself refuses this, but nothing should ever have asked.
      if (rest.filter((other) => cluster.isUp(other)).length * 2 <= rest.length)
        world.violate(`etcd would lose its quorum without ${member.name}`);
      const [vip] = verb === "leave" ? cluster.vips.heldBy(machine) : [];
      if (vip) world.violations.push(`${vip} was away for a minute, as ${member.name} still held it when it left etcd`);
      if (member.machine) world.takeDown(member.machine, () => cluster.dropMember(member));
      else cluster.dropMember(member);
      if (verb === "leave") Object.assign(machine, { hasEtcdData: false, retired: true });
      world.record(member.machine?.nodeName ?? member.name, "leave-etcd");
      return "";
    }
    default:
      return refuse(`the rehearsal does not simulate "etcd ${verb}"`);
  }
}
