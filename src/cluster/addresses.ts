/** Checks on how the platforms' networks, the VIP and the cluster's own ranges fit together. */
import { uniqBy } from "es-toolkit/array";
import type { ValidationIssue } from "../model/issues.ts";
import type { Site } from "../model/machine.ts";
import type { PlatformPlan } from "../platforms/plan.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { isHostOf, overlap } from "../util/network.ts";

/** The platform's network, and those that its pools have of their own. */
const sitesOf = ({ site, nodes, ubuntu = [] }: PlatformPlan): Site[] =>
  uniqBy([site ?? [], ...[...nodes, ...ubuntu].map(({ spec }) => spec.site ?? [])].flat(), ({ path }) => path);

function rangeIssues({ podCidrs, serviceCidrs }: TalosSettings, plan: PlatformPlan): ValidationIssue[] {
  const { site, nodes } = plan;
  // Without a network, only the nodes' own addresses can be checked.
  const networks = site
    ? sitesOf(plan)
    : nodes.flatMap(({ spec, address }) => (address ? [{ path: `${spec.path}.address`, cidr: `${address}/32` }] : []));
  return networks.flatMap(({ path, cidr }) =>
    Object.entries({ podCidrs, serviceCidrs }).flatMap(([key, ranges]) =>
      ranges
        .filter((range) => overlap(range, cidr))
        .map((range) => ({ path, message: `is ${cidr}, which overlaps ${range} of ${key}. Change one of the two.` })),
    ),
  );
}

function takenIssues({ vip }: TalosSettings, plans: PlatformPlan[]): ValidationIssue[] {
  const reserved = new Map(plans.map(({ site }) => [site?.gateway, "the gateway"]));
  const issues =
    vip && reserved.has(vip)
      ? [{ path: "vip", message: `is ${vip}, which is also the gateway's address. Use a free address.` }]
      : [];
  reserved.set(vip, "the vip");
  const nodes = plans
    .flatMap(({ nodes, ubuntu = [] }) => [...nodes, ...ubuntu])
    .filter(({ address }) => address && reserved.has(address));
  return [
    ...issues,
    ...nodes.map(({ spec, address }) => ({
      path: `${spec.path}.address`,
      message: `is ${address}, as is ${reserved.get(address)}. Use a free address.`,
    })),
  ];
}

function vipIssues({ vip }: TalosSettings, plans: PlatformPlan[]): ValidationIssue[] {
  if (!vip) return [];
  const controlPlanes = plans.flatMap(({ nodes }) => nodes).filter(({ spec }) => spec.role === "controlplane");
  return uniqBy(controlPlanes, ({ spec }) => spec.site?.path).flatMap(({ spec: { site, platform } }) => {
    if (site && !site.cloud && isHostOf(site.cidr, vip)) return [];
    const message = `is ${vip}, which the control planes of ${platform} (${site?.cidr ?? "no network is set"}) cannot hold. A VIP must be a free address on a LAN that all control planes are on.`;
    return [{ path: "vip", message, missing: !site }];
  });
}

/** The networks of two platforms must not overlap, unless both name the same LAN. */
function siteIssues(plans: PlatformPlan[]): ValidationIssue[] {
  const sites = plans.flatMap(sitesOf);
  return sites.flatMap((site, at) =>
    sites
      .slice(0, at)
      .filter((other) => overlap(site.cidr, other.cidr) && !(site.cidr === other.cidr && site.gateway && other.gateway))
      .map((other) => ({
        path: site.path,
        message: `is ${site.cidr}, which overlaps ${other.path}, ${other.cidr}. Use ranges that do not overlap. If both are the same LAN, give both the same range.`,
      })),
  );
}

export function addressIssues(settings: TalosSettings, plans: PlatformPlan[]): ValidationIssue[] {
  return [
    ...plans.flatMap((plan) => rangeIssues(settings, plan)),
    ...takenIssues(settings, plans),
    ...vipIssues(settings, plans),
    ...siteIssues(plans),
  ];
}
