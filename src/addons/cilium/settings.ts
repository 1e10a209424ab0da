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
  /** The chart's version; by default 1.19.8. A cluster keeps the default that it was created with. */
  version: chartVersion.optional(),
  ...chartSource("https://helm.cilium.io"),
  /** The interfaces that Cilium serves, where `+` ends a prefix, as in `eth+`. By default it finds them. */
  devices: listOf(stringMatching(/^[\w.-]+\+?$/, "an interface, or a prefix such as eth+")).default([]),
  /** Addresses for `LoadBalancer` Services, keyed by the name that their `talos-anywhere/address-pool` label gives. */
  addressPools: mapOf(
    name,
    strictObject({
      /** `FIRST-LAST`, one address, or a CIDR without its first and last address. */
      range,
      /** `l2` answers ARP on the LAN that contains the range; `bgp` advertises routes to the peers. */
      announce: oneOf("l2", "bgp").default("l2"),
      /** Serves the Services without that label. By default true only if there is just one pool. */
      default: flag.optional(),
    }),
  ).default({}),
  /** The BGP sessions over which the nodes advertise the `bgp` pools. */
  bgp: strictObject({
    /** The nodes' AS number. */
    localAsn: asn,
    /** The routers, keyed by name. */
    peers: mapOf(
      name,
      strictObject({
        /** The router's address. */
        address,
        /** Its AS number. The same as `localAsn` means iBGP. */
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
      /** An address of one of the pools; by default one of the default pool, or a cloud load balancer's. */
      address: address.optional(),
      /** The only host name that it serves, such as `*.example.com`. */
      hostname: hostName.optional(),
      /** A TLS Secret in the namespace `gateways`. With it the gateway listens for HTTPS on port 443 too. */
      tlsSecret: dnsName.optional(),
      /** The Gateway's annotations, such as `cert-manager.io/cluster-issuer`. */
      annotations: mapOf(
        stringMatching(LABEL_KEY, "an annotation's key such as example.com/owner"),
        annotation,
      ).optional(),
      /** The only namespaces whose routes it takes; by default all. */
      namespaces: listOf(name)
        .refine((names) => names.length > 0, "at least one namespace")
        .optional(),
    }),
  ).default({}),
  /** Cilium's Gateway API support. */
  gatewayApi: strictObject({
    /** Turns it on without `gateways`, for Gateways of your own. */
    enabled: flag.default(false),
    /** Makes every gateway require the PROXY protocol, for your own proxy in front of it. */
    proxyProtocol: flag.default(false),
    /** Where the CRDs come from; by default the Gateway API release on GitHub that matches Cilium's version. */
    crdsUrl: url.optional(),
  }).prefault({}),
});

export const ciliumMinor = ({ version = DEFAULTS.ciliumVersion }: CiliumSettings): number => minor(version);

export const usesGatewayApi = ({ gateways, gatewayApi }: CiliumSettings): boolean =>
  gatewayApi.enabled || Object.keys(gateways).length > 0;

export const announces = ({ addressPools }: CiliumSettings, way: "l2" | "bgp"): boolean =>
  Object.values(addressPools).some(({ announce }) => announce === way);
