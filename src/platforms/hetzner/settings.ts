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
  /**
   * The server type, such as `cx33`, or `cax21` for Arm. Required on the pool or the node. It cannot change after the
   * node is created.
   */
  serverType: word("cx33").optional(),
  /**
   * The server's location. The default is `hetzner.location`, and any other location must be in the same network zone.
   * It cannot change after the node is created.
   */
  location: word("fsn1").optional(),
  /**
   * The ID of a Talos snapshot that new servers boot from. It must match the server's architecture. By default the
   * stack boots a new server into rescue mode and writes the Talos image to its disk.
   */
  snapshotId: id.optional(),
};

export const controllerSchema = optionalChart("1.35.0", CHARTS);
export const csiSchema = optionalChart("2.22.1", CHARTS);

export const hetznerSchema = strictObject({
  /** The location of the servers and the load balancer, such as `fsn1`. */
  location: word("fsn1"),
  /**
   * The network zone of `location`, such as `eu-central`. Set it only for a location that this release of
   * talos-anywhere does not know.
   */
  networkZone: word("eu-central").optional(),
  /** The address range of the private network. It cannot change after it is deployed. */
  networkCidr: cidr.default("10.0.0.0/16"),
  /**
   * The subnet from which Hetzner assigns the nodes' private addresses. It must be inside `networkCidr`. It cannot
   * change after it is deployed.
   */
  subnetCidr: cidr.default("10.0.1.0/24"),
  /**
   * The ID of an existing network. The stack adds its subnet to that network instead of creating one. Set `networkCidr`
   * to that network's range. It cannot change after it is deployed.
   */
  networkId: id.optional(),
  /**
   * Puts a load balancer in front of the control planes. With `false`, the Kubernetes API's endpoint is a control
   * plane's primary IP.
   */
  loadBalancer: flag.default(true),
  /** The load balancer's type. `lb11` supports up to 25 targets. */
  loadBalancerType: word("lb11").default("lb11"),
  /**
   * Turns on Hetzner's delete protection for the control planes, their primary IPs, the load balancer and the network.
   */
  deleteProtection: flag.default(false),
  ...firewallSetting,
  /**
   * The Hetzner API token that the cloud controller and the CSI driver use. The default is the token of the Hetzner
   * provider.
   */
  clusterToken: input(text).optional(),
  /** Hetzner's cloud controller, which makes `LoadBalancer` Services work. */
  cloudController: controllerSchema,
  /** Hetzner's CSI driver, with the storage class `hcloud-volumes`. */
  csi: csiSchema,
  /** Groups of similar nodes, keyed by name. */
  pools: poolsOf(serverSettings, {}, { ...countSetting, ...osSetting }),
});

export type HetznerSettings = z.output<typeof hetznerSchema>;
