import { LABEL_KEY } from "../../model/labels.ts";
import { minor } from "../../model/versions.ts";
import { DEFAULTS } from "../../protocol/defaults.ts";
import { strictObject } from "../../settings/check.ts";
import type { CiliumSettings } from "../../settings/types.generated.ts";
import {
  address,
  coerce,
  dnsName,
  flag,
  hostName,
  input,
  integer,
  listOf,
  mapOf,
  name,
  oneOf,
  stringMatching,
  url,
} from "../../settings/values.ts";
import { isAddress, isCidr } from "../../util/network.ts";
import { chartSource, chartVersion } from "../chart.ts";

const isRange = (text: string): boolean =>
  isCidr(text) || (text.split("-").length <= 2 && text.split("-").every(isAddress));
const range = coerce(
  stringMatching(isRange, "a range such as 192.168.10.200-192.168.10.220 or 172.16.50.0/28"),
  (value) => (typeof value === "string" ? value.replace(/\s*-\s*/, "-") : value),
);
const annotation = coerce(
  stringMatching(() => true, "text"),
  (value) => (typeof value === "boolean" ? String(value) : value),
);
const asn = integer(1, 4_294_967_295);

export const ciliumSchema = strictObject({
  /**
   * The chart's version. A new cluster gets 1.19.8 by default. An existing cluster keeps the default that it was
   * created with.
   */
  version: chartVersion.optional(),
  ...chartSource("https://helm.cilium.io"),
  /**
   * The network interfaces that Cilium attaches to. A `+` at the end is a wildcard: `eth+` matches every name that
   * starts with `eth`. By default Cilium detects the interfaces.
   */
  devices: listOf(stringMatching(/^[\w.-]+\+?$/, "an interface, or a prefix such as eth+")).default([]),
  /**
   * Pools of addresses for `LoadBalancer` Services, keyed by name. A Service chooses a pool with the label
   * `talos-anywhere/address-pool: NAME`.
   */
  addressPools: mapOf(
    name,
    strictObject({
      /**
       * The pool's addresses: a range written as `FIRST-LAST`, a single address, or a CIDR. The first and the last
       * address of a CIDR larger than /31 are not used.
       */
      range,
      /**
       * How the network learns of the addresses. With `l2`, the nodes answer ARP requests on the LAN that contains the
       * range. With `bgp`, they advertise routes to the routers in `cilium.bgp.peers`.
       */
      announce: oneOf("l2", "bgp").default("l2"),
      /**
       * Makes this the pool for Services that have no `talos-anywhere/address-pool` label. The default is `true` if
       * this is the only pool, and `false` otherwise.
       */
      default: flag.optional(),
    }),
  ).default({}),
  /**
   * The BGP sessions between the nodes and your routers. The nodes use them to advertise the pools that have
   * `announce: bgp`.
   */
  bgp: strictObject({
    /** The autonomous system (AS) number of the nodes. */
    localAsn: asn,
    /** The routers, keyed by name. */
    peers: mapOf(
      name,
      strictObject({
        /** The router's address. */
        address,
        /** The router's AS number. If it equals `localAsn`, the session is iBGP. */
        asn,
        /** For eBGP: how many hops away the router may be. */
        multihop: integer(1, 255).default(1),
        /** The session's TCP MD5 password. Set it as a secret. */
        password: input(stringMatching(/^.{1,80}$/, "a password of at most 80 characters")).optional(),
      }),
    ),
  }).optional(),
  /** Gateways in the namespace `gateways`, keyed by name. Each listens for HTTP on port 80. */
  gateways: mapOf(
    name,
    strictObject({
      /**
       * The gateway's IP address, which must be in one of `cilium.addressPools`. By default the gateway gets an address
       * from the default pool, or from a cloud load balancer.
       */
      address: address.optional(),
      /** Limits the gateway to this host name, such as `*.example.com`. By default it serves every host name. */
      hostname: hostName.optional(),
      /**
       * The name of a TLS Secret in the namespace `gateways`. If it is set, the gateway also listens for HTTPS on port
       * 443.
       */
      tlsSecret: dnsName.optional(),
      /** The Gateway's annotations, such as `cert-manager.io/cluster-issuer`. */
      annotations: mapOf(
        stringMatching(LABEL_KEY, "an annotation's key such as example.com/owner"),
        annotation,
      ).optional(),
      /** The namespaces whose routes may attach to the gateway. By default routes from all namespaces may attach. */
      namespaces: listOf(name)
        .refine((names) => names.length > 0, "at least one namespace")
        .optional(),
    }),
  ).default({}),
  /** Cilium's Gateway API support. */
  gatewayApi: strictObject({
    /** Turns the Gateway API on even if `cilium.gateways` is empty. Use it if you create your own Gateways. */
    enabled: flag.default(false),
    /** Makes every gateway require the PROXY protocol. Use it if your own proxy is in front of the gateways. */
    proxyProtocol: flag.default(false),
    /**
     * The URL of the Gateway API's CRDs. The default is the Gateway API release on GitHub that matches Cilium's
     * version.
     */
    crdsUrl: url.optional(),
  }).prefault({}),
});

export const ciliumMinor = ({ version = DEFAULTS.ciliumVersion }: CiliumSettings): number => minor(version);

export const usesGatewayApi = ({ gateways, gatewayApi }: CiliumSettings): boolean =>
  gatewayApi.enabled || Object.keys(gateways).length > 0;

export const announces = ({ addressPools }: CiliumSettings, way: "l2" | "bgp"): boolean =>
  Object.values(addressPools).some(({ announce }) => announce === way);
