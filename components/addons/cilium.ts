import * as pulumi from "@pulumi/pulumi";
import { uniq } from "es-toolkit/array";
import { ciliumIssues, ciliumWarnings, cniIssues } from "../../src/addons/cilium/checks.ts";
import {
  announcementObjects,
  bgpSecretOf,
  GATEWAY_NAMESPACE,
  gatewayCrdsUrl,
  gatewayObjects,
} from "../../src/addons/cilium/objects.ts";
import { ciliumSchema, usesGatewayApi } from "../../src/addons/cilium/settings.ts";
import { checkValues } from "../../src/addons/cilium/value-checks.ts";
import { ciliumValues } from "../../src/addons/cilium/values.ts";
import { isSingle } from "../../src/model/machine.ts";
import { planNodeNetwork } from "../../src/model/node-network.ts";
import { abortDeployment } from "../../src/pulumi/abort.ts";
import { throwIfAny, warnOnce } from "../../src/pulumi/errors.ts";
import { parseSettings } from "../../src/settings/check.ts";
import type { CiliumOptions, CiliumSettings } from "../../src/settings/types.generated.ts";
import { isLazy } from "../../src/settings/values.ts";
import { type Data, valueAt } from "../../src/util/data.ts";
import { actionCommand } from "../internal/commands.ts";
import { sdk } from "../internal/sdks.ts";
import type { BootstrappedCluster } from "../talos/cluster.ts";
import { toPlannedNode } from "../talos/endpoint.ts";
import { childOptions, HelmChart } from "./helm-chart.ts";
import { customObject, namespace } from "./objects.ts";

export type CiliumArgs = CiliumOptions & {
  /** The argument that `TalosCluster` passes to its `networking` callback. */
  cluster: BootstrappedCluster;
};

const GATEWAY_CRDS = ["gatewayclasses", "gateways", "httproutes"].map(
  (plural) => `${plural}.gateway.networking.k8s.io`,
);

const GATEWAY_API_VALUE = ["gatewayAPI", "enabled"];

/** Undefined if neither the settings nor the Helm values can turn the Gateway API on. */
function gatewayCrdsInput(settings: CiliumSettings, access: BootstrappedCluster["access"]) {
  const input = { access, url: gatewayCrdsUrl(settings), names: GATEWAY_CRDS };
  if (usesGatewayApi(settings)) return input;
  const onTheWay = [0, 1, 2].map((depth) => valueAt(settings.values, GATEWAY_API_VALUE.slice(0, depth)));
  if (!input.url || !onTheWay.some((value) => value === true || isLazy(value))) return undefined;
  const names = pulumi
    .output(settings.values)
    .apply((values) => (valueAt(values, GATEWAY_API_VALUE) === true ? GATEWAY_CRDS : []));
  // With the value alone, the user may have installed CRDs of another version or channel.
  return { ...input, names, ifMissing: true };
}

const crdOf = (kind: string): string => `${kind.toLowerCase().replace(/y$/, "ie")}s.cilium.io`;

/** Cilium in place of kube-proxy, with its address pools and gateways. Create it in `TalosCluster`'s `networking`. */
export class Cilium extends HelmChart {
  readonly settings: CiliumSettings;
  /** The address pools, announcements and gateways. */
  readonly objects: pulumi.CustomResource[];

  constructor(name: string, { cluster, ...args }: CiliumArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = parseSettings(ciliumSchema, args);
    const { config, machines, access } = cluster;
    throwIfAny([
      ...cniIssues(config.settings.cni),
      ...ciliumIssues(settings, config.settings, machines.map(toPlannedNode)),
    ]);
    const nodeNetwork = planNodeNetwork(config.settings, machines);
    const singleNode = machines.length === 1 && machines.every(isSingle);
    const baseValues = async (overrides: Data): Promise<Data> => {
      const { issues, warnings } = checkValues(settings, overrides, config.settings, machines);
      await abortDeployment(issues);
      warnOnce(...warnings);
      return ciliumValues(settings, { nodeNetwork, singleNode }, overrides);
    };
    const own = pulumi.mergeOptions({ providers: [cluster.provider], deletedWith: config.secrets }, opts);
    super("talos-anywhere:index:Cilium", name, own, ({ parent }) => {
      // Cilium's operator looks for the Gateway API's CRDs only once, when it starts.
      const input = gatewayCrdsInput(settings, access);
      const dependsOn = input
        ? [actionCommand(`${name}-gateway-crds`, { create: "await-crds", input }, { parent })]
        : [];
      const version = settings.version ?? config.defaults.ciliumVersion;
      return { ...settings, resourceName: `${name}-cilium`, chart: "cilium", version, baseValues, dependsOn };
    });
    this.settings = settings;
    for (const warning of ciliumWarnings(settings, config.settings.talosVersion)) void pulumi.log.warn(warning);
    const child = childOptions(this, own);

    // The chart has no CRDs: the operator registers them as it runs.
    const announcements = announcementObjects(settings, machines);
    const input = { access, names: uniq(announcements.map(({ kind }) => crdOf(kind))) };
    const afterRelease = { parent: this, dependsOn: this.release };
    const ownCrds =
      announcements.length > 0
        ? [actionCommand(`${name}-cilium-crds`, { create: "await-crds", input }, afterRelease)]
        : [];
    const passwords = Object.entries(settings.bgp?.peers ?? {}).flatMap(([peer, { password }]) => {
      const metadata = { name: bgpSecretOf(peer), namespace: "kube-system" };
      return password === undefined
        ? []
        : new sdk.core.Secret(`${name}-${metadata.name}`, { metadata, stringData: { password } }, child);
    });
    const pools = announcements.map((manifest) =>
      customObject(name, manifest, { ...child, dependsOn: [...ownCrds, ...passwords] }),
    );

    const gateways = gatewayObjects(settings);
    const dependsOn = gateways.length > 0 ? [namespace(name, GATEWAY_NAMESPACE, child), this.release, ...pools] : [];
    this.objects = [...pools, ...gateways.map((manifest) => customObject(name, manifest, { ...child, dependsOn }))];
    this.registerOutputs();
  }
}
