/** Patches that work, but go round a setting or do not replace it as they seem to. */
import { isDeepStrictEqual } from "node:util";
import { CLUSTER_LABEL, GROUP_LABEL, PLATFORM_LABEL, POOL_LABEL } from "../../../model/labels.ts";
import { valueAt } from "../../../util/data.ts";
import { API_PORT } from "../../../util/network.ts";
import { valuesIn } from "../content.ts";
import { type Check, mapsOf, type RenderedNode, valuesOf, warning } from "./finding.ts";

/** Old names and flags for what a setting decides: each with the value in force, and what decides it. */
function otherSpellings({ settings, node, nodes, generated }: RenderedNode): [string, unknown, string][] {
  const own = (field: string): unknown => valuesIn(generated, field)[0];
  const [pods, services] = [settings.podCidrs.join(), settings.serviceCidrs.join()];
  const schedules = settings.scheduleOnControlPlanes ?? nodes.every(({ role }) => role !== "worker");
  const providerId = own("machine.kubelet.extraConfig.providerID");
  const hasController = own("cluster.externalCloudProvider.enabled");
  const ofControlPlanes: [string, unknown, string][] = [
    ["cluster.allowSchedulingOnMasters", schedules, "the setting scheduleOnControlPlanes"],
    ["cluster.apiServer.extraArgs.secure-port", API_PORT, "the setting endpoint"],
    ["cluster.apiServer.extraArgs.service-cluster-ip-range", services, "the setting serviceCidrs"],
    ["cluster.controllerManager.extraArgs.service-cluster-ip-range", services, "the setting serviceCidrs"],
    ["cluster.controllerManager.extraArgs.cluster-cidr", pods, "the setting podCidrs"],
    ["cluster.proxy.extraArgs.cluster-cidr", pods, "the setting podCidrs"],
    ["cluster.proxy.disabled", settings.cni === "none" ? undefined : settings.cni === "cilium", "the setting cni"],
  ];
  return [
    ...(node.role === "controlplane" ? ofControlPlanes : []),
    ["machine.kubelet.extraArgs.register-with-taints", node.taints.join(), "the setting taints"],
    ["machine.kubelet.extraArgs.hostname-override", node.name, "the node's name"],
    ["machine.kubelet.extraArgs.cluster-domain", settings.dnsDomain, "the setting dnsDomain"],
    ["machine.kubelet.extraConfig.clusterDomain", settings.dnsDomain, "the setting dnsDomain"],
    ["machine.kubelet.extraArgs.provider-id", providerId, "the provider id that the stack gives the node"],
    ["machine.kubelet.extraConfig.providerID", providerId, "the provider id that the stack gives the node"],
    [
      "machine.kubelet.registerWithFQDN",
      own("machine.kubelet.registerWithFQDN"),
      "the name that the cloud gives the node",
    ],
    ["cluster.externalCloudProvider.enabled", hasController, `the setting ${node.platform}.cloudController`],
  ];
}

const spellings: Check = (rendered) =>
  otherSpellings(rendered).flatMap(([field, inForce, source]) => {
    const [value] = valuesOf(rendered.config, field);
    if (value === undefined || inForce === undefined) return [];
    if ([inForce, JSON.stringify(inForce)].includes(value)) return [];
    return warning(
      [field],
      `sets ${field}, which contradicts ${source} (${JSON.stringify(inForce)}). Remove it from the patch.`,
    );
  });

const ownLabels: Check = ({ config, generated }) =>
  [CLUSTER_LABEL, PLATFORM_LABEL, POOL_LABEL, GROUP_LABEL].flatMap((label) => {
    const [own, value] = [generated, config.main].map((document) =>
      valueAt(document, ["machine", "nodeLabels", label]),
    );
    const message = `changes the label ${label}, by which the stack recognizes its nodes. Remove it from the patch.`;
    return own === value ? [] : warning([`machine.nodeLabels.${label}`, "machine.nodeLabels"], message, label);
  });

const APPENDED_LISTS = {
  "machine.network.nameservers": "network.nameservers",
  "machine.kubelet.nodeIP.validSubnets": "network",
  "cluster.etcd.advertisedSubnets": "network",
};

const appendedLists: Check = ({ node, config, generated }) =>
  Object.entries(APPENDED_LISTS).flatMap(([field, key]) => {
    const [own, all] = [valuesIn(generated, field).flat(), valuesOf(config, field)];
    // An exclusion is meant to be appended.
    const added = all.filter((entry) => !own.includes(entry) && !String(entry).startsWith("!"));
    if (own.length === 0 || added.length === 0 || !isDeepStrictEqual(all.slice(0, own.length), own)) return [];
    const setting = key === "network" ? node.site?.path : `${node.platform}.${key}`;
    const message = `adds to ${field} and does not replace it: ${own.join(", ")} from ${setting} comes first. To replace it, change that setting, or set the list to {$patch: delete} in an earlier patch.`;
    return warning([field], message);
  });

const defaultRoutes: Check = ({ node, config }) => {
  const field = "machine.network.interfaces.routes";
  const gateway = node.site?.gateway;
  const routes = mapsOf(config, field).filter(({ network, metric }) => network === "0.0.0.0/0" && !metric);
  const message = `adds a default route with the same metric as the one through ${node.platform}.network.gateway, ${gateway}. Change that setting, or give the route a metric.`;
  const isOwn = routes.map((route) => route.gateway === gateway);
  return gateway && isOwn.includes(true) && isOwn.includes(false) ? [warning([field], message)] : [];
};

export const checkOverrides: Check = (rendered) =>
  [spellings, ownLabels, appendedLists, defaultRoutes].flatMap((check) => check(rendered));
