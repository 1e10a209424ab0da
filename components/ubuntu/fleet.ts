import type * as pulumi from "@pulumi/pulumi";
import { omit } from "es-toolkit/object";
import type { Timeouts } from "../../src/protocol/payloads.ts";
import { mergeSsh } from "../../src/ubuntu/login.ts";
import type { UbuntuSettings } from "../../src/ubuntu/settings.ts";
import { byName } from "../../src/util/data.ts";
import { type UbuntuHost, UbuntuNode, type UbuntuNodeArgs } from "./node.ts";

export const hostsOf = ({ nodes }: UbuntuSettings): UbuntuHost[] =>
  Object.entries(nodes).map(([name, node]) => ({ name, ...node }));

interface Fleet {
  ubuntu: UbuntuSettings;
  hosts: UbuntuHost[];
  target: Pick<UbuntuNodeArgs, "cluster" | "kubeconfig">;
  skipNodes: string[];
  timeouts: Timeouts;
  healthChecks: UbuntuNodeArgs["healthChecks"];
}

/** Creates the nodes, keyed by name. Each waits for the one before it, so that an upgrade drains one at a time. */
export function joinAll(
  prefix: string,
  { ubuntu, hosts, target, skipNodes, timeouts, healthChecks }: Fleet,
  opts: pulumi.ComponentResourceOptions,
): Record<string, UbuntuNode> {
  const shared = { ...omit(ubuntu, ["nodes", "routed"]), ...target, timeouts, healthChecks };
  const joined: Record<string, UbuntuNode> = {};
  let follows: UbuntuNode | undefined;
  for (const { name, ssh, ...host } of hosts.toSorted(byName)) {
    const own = { ...host, nodeName: name, ssh: mergeSsh(ubuntu.ssh, ssh), skip: skipNodes.includes(name), follows };
    follows = joined[name] = new UbuntuNode(`${prefix}-${name}`, { ...shared, ...own }, opts);
  }
  return joined;
}
