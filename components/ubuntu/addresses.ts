/** Gives the tunnel's addresses to the machines that a cloud has created. */
import type * as pulumi from "@pulumi/pulumi";
import { abortDeployment } from "../../src/pulumi/abort.ts";
import { allocateAddresses } from "../../src/ubuntu/tunnel.ts";
import { isHostOf } from "../../src/util/network.ts";
import { immutableValue } from "../internal/commands.ts";
import { deployedUnder } from "../platforms/deployed.ts";
import type { TalosConfig } from "../talos/config.ts";
import type { UbuntuHost } from "./node.ts";

const PREFIX = "tunnel-address-";

/** The state records each address, so that a machine keeps its own when others come and go. */
export function withTunnelAddresses(
  name: string,
  { config, hosts, needing }: { config: TalosConfig; hosts: UbuntuHost[]; needing: string[] },
  parent: pulumi.Resource,
): UbuntuHost[] {
  const { tunnel } = config.settings;
  if (!tunnel || needing.length === 0) return hosts;
  const given = hosts.flatMap(({ name, tunnelAddress }) =>
    typeof tunnelAddress === "string" ? [[name, tunnelAddress] as const] : [],
  );
  const addressOf = deployedUnder(config, parent).apply((deployed) => {
    const recorded = [...deployed.all<{ triggers: { address: string }[] }>("command:Command")]
      .filter(([suffix]) => suffix.startsWith(PREFIX))
      .map(([suffix, { triggers }]) => [suffix.slice(PREFIX.length), triggers[0]?.address ?? ""] as const);
    const addresses = allocateAddresses(tunnel.cidr, needing, new Map([...recorded, ...given]));
    return (node: string) => addresses.get(node) ?? "";
  });
  return hosts.map((host) => {
    if (!needing.includes(host.name)) return host;
    const value = addressOf.apply((lookUp) => ({ address: lookUp(host.name) }));
    const { initial } = immutableValue(`${name}-${PREFIX}${host.name}`, value, { parent, dependsOn: config.unchanged });
    const tunnelAddress = initial.apply(async ({ address }) => {
      const [rival] = given.find(([, own]) => own === address) ?? [];
      const moved = `is ${tunnel.cidr}, but ${host.name} has ${address}, which is outside that range. Restore the old range, or first set the count of that node's pool to 0.`;
      if (rival)
        await abortDeployment([
          {
            path: `ubuntu.nodes.${rival}.tunnelAddress`,
            message: `is ${address}, which ${host.name} has. Use a free address.`,
          },
        ]);
      if (!isHostOf(tunnel.cidr, address)) await abortDeployment([{ path: "ubuntu.tunnel.cidr", message: moved }]);
      return address;
    });
    config.beforeCheck.push(tunnelAddress);
    return { ...host, nodeIp: undefined, tunnelAddress };
  });
}
