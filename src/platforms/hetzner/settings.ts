import type { z } from "zod";
import { optionalChart } from "../../addons/chart.ts";
import { strictObject } from "../../settings/check.ts";
import { nodeSettings, poolsOf } from "../../settings/node.ts";
import { cidr, flag, input, lowerCased, stringMatching, text } from "../../settings/values.ts";
import { countSetting } from "../counted-pools.ts";
import { firewallSetting } from "../firewall.ts";
import { osSetting } from "../os.ts";

const CHARTS = "https://charts.hetzner.cloud";

const word = (example: string): z.ZodType<string, string> =>
  lowerCased(stringMatching(/^[a-z][a-z0-9-]*$/, `a name such as ${example}`));
const id = input(stringMatching(/^[1-9]\d*$/, "a numeric id"));

export const serverSettings = {
  ...nodeSettings,
  /** Such as `cx33`, or `cax21` for Arm. Required on the pool or the node, and fixed at the node's creation. */
  serverType: word("cx33").optional(),
  /** By default `hetzner.location`; it must be in the same network zone. Fixed at the node's creation. */
  location: word("fsn1").optional(),
  /** A Talos snapshot of the server's architecture to boot from, in place of writing the image in rescue mode. */
  snapshotId: id.optional(),
};

export const controllerSchema = optionalChart("1.35.0", CHARTS);
export const csiSchema = optionalChart("2.22.1", CHARTS);

export const hetznerSchema = strictObject({
  /** Where the servers and the load balancer are, such as `fsn1`. */
  location: word("fsn1"),
  /** The location's network zone, needed only for a location that this release does not know. */
  networkZone: word("eu-central").optional(),
  /** The private network's range. Fixed once created. */
  networkCidr: cidr.default("10.0.0.0/16"),
  /** The subnet that the cloud takes the nodes' private addresses from. Fixed once created. */
  subnetCidr: cidr.default("10.0.1.0/24"),
  /** An existing network to add the subnet to; give its range as `networkCidr`. Fixed once created. */
  networkId: id.optional(),
  /** Puts a load balancer in front of the control planes. Otherwise the endpoint is a control plane's primary IP. */
  loadBalancer: flag.default(true),
  /** The load balancer's type. `lb11` takes 25 targets. */
  loadBalancerType: word("lb11").default("lb11"),
  /** Hetzner's own lock on the control planes, their addresses, the load balancer and the network. */
  deleteProtection: flag.default(false),
  ...firewallSetting,
  /** The API token that the cloud controller and the CSI driver use; by default the provider's. */
  clusterToken: input(text).optional(),
  /** Hetzner's cloud controller, which makes `LoadBalancer` Services work. */
  cloudController: controllerSchema,
  /** Hetzner's CSI driver, with the storage class `hcloud-volumes`. */
  csi: csiSchema,
  /** Groups of similar nodes, keyed by name. */
  pools: poolsOf(serverSettings, {}, { ...countSetting, ...osSetting }),
});

export type HetznerSettings = z.output<typeof hetznerSchema>;
