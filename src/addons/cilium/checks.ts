/** Checks on how Cilium's pools, peers and gateways fit the cluster's networks. */
import { brokenRules, type ValidationIssue } from "../../model/issues.ts";
import type { PlannedNode } from "../../model/machine.ts";
import type { TalosSettings } from "../../settings/talos.ts";
import { gatewayCrdsUrl, neighbours } from "./objects.ts";
import { defaultPool, meet, POOL_LABEL, poolHolding, type Span, spanOf, spanOfCidr } from "./pools.ts";
import { announces, ciliumMinor, type CiliumSettings, usesGatewayApi } from "./settings.ts";

const OLDEST_FOR_OBJECTS = 18;

/** Everything that a pool must keep clear of. */
function occupied(
  { vip, podCidrs, serviceCidrs }: TalosSettings,
  nodes: PlannedNode[],
  others: Record<string, string>,
): [string, Span][] {
  const addresses = [
    ...nodes.flatMap(({ spec, address }) => [
      [`the node ${spec.name}`, address],
      ["the gateway", spec.site?.gateway],
    ]),
    ...Object.entries(others).map(([name, address]) => [`the node ${name}`, address]),
    ["the vip", vip],
  ];
  return [
    ...addresses.flatMap(([what = "", address]): [string, Span][] =>
      address ? [[`${what} (${address})`, spanOf(address)]] : [],
    ),
    ...[...podCidrs, ...serviceCidrs].map((cidr): [string, Span] => [
      `the cluster's own range ${cidr}`,
      spanOfCidr(cidr),
    ]),
  ];
}

function poolIssues(cilium: CiliumSettings, taken: [string, Span][], nodes: PlannedNode[]): ValidationIssue[] {
  const pools = Object.entries(cilium.addressPools);
  const specs = nodes.map(({ spec }) => spec);
  return pools.flatMap(([name, pool], at) => {
    const { range, announce } = pool;
    const span = spanOf(range);
    const earlier = pools
      .slice(0, at)
      .map(([other, { range }]): [string, Span] => [`the pool ${other}`, spanOf(range)]);
    const clash = [...taken, ...earlier].find(([, other]) => meet(span, other))?.[0];
    const cloudOnly = specs.every(({ site }) => site?.cloud);
    return brokenRules(`cilium.addressPools.${name}`, [
      [span[0] <= span[1], "range", `is ${range}. Put the lower address first.`],
      [!clash, "range", `is ${range}, which overlaps ${clash}. Choose free addresses.`],
      [
        announce !== "l2" || !cloudOnly,
        "announce",
        "is l2, but a cloud's network ignores ARP. Remove the pool, and the cloud's load balancers serve Services.",
      ],
      [
        announce !== "l2" || cloudOnly || neighbours(specs, span).length > 0,
        "range",
        `is ${range}, which is on no node's LAN, so l2 cannot announce it. Choose addresses there, or use bgp.`,
      ],
      [
        announce !== "bgp" || Object.keys(cilium.bgp?.peers ?? {}).length > 0,
        "announce",
        "is bgp, but cilium.bgp has no peer. Add one.",
      ],
      [
        !pool.default || defaultPool(cilium) === name,
        "default",
        `is true, as it is for ${defaultPool(cilium)}. Keep one.`,
      ],
    ]);
  });
}

function gatewayIssues(cilium: CiliumSettings, hasCloud: boolean): ValidationIssue[] {
  const gateways = Object.entries(cilium.gateways);
  const getsAddress = Object.keys(cilium.addressPools).length > 0 ? defaultPool(cilium) !== undefined : hasCloud;
  return gateways.flatMap(([name, { address, hostname }]) => {
    const [first] = gateways.find(([, other]) => other.address === address) ?? [];
    return brokenRules(`cilium.gateways.${name}`, [
      [
        !address || poolHolding(cilium, address) !== undefined,
        "address",
        `is ${address}, which is in none of cilium.addressPools. Use an address of a pool.`,
      ],
      [!address || first === name, "address", `is ${address}, as is that of ${first}. Give each gateway its own.`],
      [
        address !== undefined || getsAddress,
        "address",
        "is missing, and nothing would assign one. Add a pool to cilium.addressPools, and give an address of it.",
      ],
      [!hostname || /[a-z]/.test(hostname), "hostname", `is ${hostname}. Use a DNS name.`],
    ]);
  });
}

/** A node whose link is not among the devices serves no Service and announces nothing. */
function deviceIssues({ devices }: CiliumSettings, nodes: PlannedNode[]): ValidationIssue[] {
  const covers = (link: string): boolean =>
    devices.some((device) => (device.endsWith("+") ? link.startsWith(device.slice(0, -1)) : link === device));
  const left = devices.length > 0 ? nodes.find(({ spec }) => spec.link && !covers(spec.link))?.spec : undefined;
  return left
    ? [
        {
          path: "cilium.devices",
          message: `is ${devices.join(" ")}, which leaves out ${left.link} of ${left.name}. Add it.`,
        },
      ]
    : [];
}

export const cniIssues = (cni: TalosSettings["cni"]): ValidationIssue[] =>
  cni === "cilium" ? [] : [{ path: "cilium", message: `is set, but cni is ${cni}. Remove one of the two.` }];

/** `others` are the addresses of nodes that do not run Talos, by name. */
export function ciliumIssues(
  cilium: CiliumSettings,
  talos: TalosSettings,
  nodes: PlannedNode[],
  others: Record<string, string> = {},
): ValidationIssue[] {
  const needsObjects = usesGatewayApi(cilium) || announces(cilium, "l2") || cilium.bgp !== undefined;
  const isCurrent = ciliumMinor(cilium) >= OLDEST_FOR_OBJECTS;
  return [
    ...brokenRules("cilium", [
      [
        isCurrent || !needsObjects,
        "version",
        `is ${cilium.version}, but pools and gateways need 1.${OLDEST_FOR_OBJECTS} or later.`,
      ],
      [
        !isCurrent || !usesGatewayApi(cilium) || gatewayCrdsUrl(cilium) !== undefined,
        "gatewayApi.crdsUrl",
        `is missing, and this release does not know which CRDs Cilium ${cilium.version} needs. Give the URL of their standard-install.yaml.`,
      ],
    ]),
    ...poolIssues(cilium, occupied(talos, nodes, others), nodes),
    ...gatewayIssues(
      cilium,
      nodes.some(({ spec }) => spec.site?.cloud),
    ),
    ...deviceIssues(cilium, nodes),
  ];
}

/** Their kernel's BPF verifier has a fault that Cilium's programs trip (siderolabs/talos#12726). */
const TALOS_UNFIT_FOR_CILIUM = ["v1.12.2", "v1.12.3", "v1.12.4"];

export function ciliumWarnings({ addressPools }: CiliumSettings, talosVersion: string): string[] {
  const pools = Object.values(addressPools);
  return [
    pools.length > 1 &&
      pools.every((pool) => pool.default === undefined) &&
      `No address pool has default: true, so a Service without the label ${POOL_LABEL} gets no address, and loses the one it has. Set default to true on one, or to false to confirm this.`,
    TALOS_UNFIT_FOR_CILIUM.includes(talosVersion) &&
      `Cilium is reported to cut nodes off on the kernel of Talos ${talosVersion}. Use v1.12.6 or later.`,
  ].filter((warning) => warning !== false);
}
