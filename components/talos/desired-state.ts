/** Describes a cluster's machines in the form that the rollout and settle read. */
import * as pulumi from "@pulumi/pulumi";
import { parseTaints } from "../../src/model/labels.ts";
import { isGroup, type Machine, type MachineGroup, type NodeSpec } from "../../src/model/machine.ts";
import { digest } from "../../src/protocol/digest.ts";
import type { DesiredGroup, DesiredNode, NodeTemplate, Target } from "../../src/protocol/payloads.ts";
import { orMock } from "../../src/pulumi/engine.ts";
import { secretValuesIn } from "../../src/pulumi/secrets.ts";
import { isLazy } from "../../src/settings/values.ts";
import { extensionsOf, installerImage, schematicOf } from "../../src/talos/image.ts";
import { userPatches } from "../../src/talos/patches/assemble.ts";
import { labelsOf } from "../../src/talos/patches/generated.ts";
import { apiUrl, hostOf } from "../../src/util/network.ts";
import type { TalosConfig } from "./config.ts";
import { dialAddress, mockAddress } from "./endpoint.ts";

export const targetOf = (machine: Machine): pulumi.Output<Target> =>
  pulumi.output({
    name: machine.nodeName ?? machine.name,
    address: orMock(machine.address, mockAddress),
    dial: dialAddress(machine),
    routeHint: machine.routeHint,
  });

/** The single machines, and the members that the groups have once they are up to date. */
export function targetsOf(machines: (Machine | MachineGroup)[]): pulumi.Output<Target[]> {
  const membersOf = ({ members, routeHint }: MachineGroup): pulumi.Output<Target[]> =>
    pulumi.all([members, routeHint]).apply(([members, routeHint]) => members.map((one) => ({ ...one, routeHint })));
  const targets = machines.map((machine) => (isGroup(machine) ? membersOf(machine) : targetOf(machine)));
  return pulumi.all<Target | Target[]>(targets).apply((lists) => lists.flat());
}

/** The desired state of one machine or group. */
export interface Desired<Source, Payload> {
  machine: Source;
  baseConfig: pulumi.Output<string>;
  patches: pulumi.Output<string[]>;
  /** What a preview's diff shows of it. */
  summary: object;
  /** A digest of its image and config. */
  revision: pulumi.Output<string>;
  forCheck: pulumi.Output<object>;
  forRollout: pulumi.Output<Payload>;
  forSettle: pulumi.Output<Payload>;
}

/** What machines and groups have in common. */
function describe<Source extends Machine | MachineGroup>(config: TalosConfig, machine: Source, withTunnel = true) {
  const { settings } = config;
  const { path, role, platform, pool, maxUnavailable, maxWave, fixed, labels, taints, hardware, group } = machine;
  const baseConfig = config.baseConfigs[role];
  const patches = config.patchesFor(machine, { withTunnel });
  // The base config holds the cluster's keys, so nobody can guess a patch's secret from this digest.
  const revision = pulumi.unsecret(pulumi.all([baseConfig, patches]).apply((parts) => digest(parts)));
  const template = pulumi
    .all([patches, config.schematicId(machine), revision, hardware?.proxmox])
    .apply(([patches, schematic, revision, proxmox]): Omit<NodeTemplate, "arrival"> => ({
      path,
      role,
      pool,
      maxUnavailable,
      maxWave,
      patches,
      schematic,
      revision,
      hardware: hardware && { ...hardware, proxmox },
      installer: installerImage(settings, machine, schematic),
      labels: labelsOf(machine, settings.clusterName),
      taints: parseTaints(taints),
      fixed: { platform, ...fixed },
      adopted: machine.adopted ? { schematic: schematicOf(settings, machine) } : undefined,
    }));
  const { dataDisks } = machine;
  const extensions = extensionsOf(settings, machine);
  const summary = { role, pool, extensions, labels, taints, hardware: hardware?.summary, dataDisks, group };
  return { machine, baseConfig, patches, summary, revision, template };
}

/** The check runs before any machine is created or changed, so it gets nothing that may be a machine's Output. */
function describeForCheck(
  config: TalosConfig,
  machine: Machine,
  template: pulumi.Output<object>,
  peersAreOutputs: boolean,
) {
  const { name, arrival, dataDisks, address, publicAddress, nodeName, maintenanceAddress, latePatches = [] } = machine;
  const isKnown = ![address, publicAddress, nodeName, maintenanceAddress].some(isLazy) && latePatches.length === 0;
  if (!isKnown) {
    const partial = describe(config, { ...machine, publicAddress: undefined, latePatches: [] }, false).template;
    return partial.apply((known) => ({
      ...known,
      name,
      arrival,
      dataDisks,
      isNamedByPlatform: nodeName !== undefined,
    }));
  }
  const dial = dialAddress(machine);
  const target = { name: nodeName ?? name, address, dial, firstContact: maintenanceAddress ?? dial };
  const [early, isPartial] = peersAreOutputs ? [describe(config, machine, false).template, true] : [template];
  return (early as pulumi.Output<object>).apply((known) => ({ ...known, name, arrival, dataDisks, target, isPartial }));
}

/** `peersAreOutputs`: the tunnel leads to machines that the stack creates. */
export function describeMachine(
  config: TalosConfig,
  machine: Machine,
  peersAreOutputs: boolean,
): Desired<Machine, DesiredNode> {
  const { template, ...common } = describe(config, machine);
  const { arrival } = machine;
  const node = pulumi
    .all([template, targetOf(machine), machine.maintenanceAddress])
    .apply(([template, target, waitsAt]) => ({
      ...template,
      ...target,
      arrival,
      firstContact: waitsAt ?? target.dial,
    }));
  const forSettle = pulumi.all([node, machine.id]).apply(([node, machineId]): DesiredNode => ({ ...node, machineId }));
  const forCheck = describeForCheck(config, machine, template, peersAreOutputs);
  // A machine that boots with its config is created after the rollout, which therefore cannot wait for its id.
  return { ...common, forCheck, forRollout: arrival === "user-data" ? node : forSettle, forSettle };
}

export function describeGroup(config: TalosConfig, group: MachineGroup): Desired<MachineGroup, DesiredGroup> {
  const { template, ...common } = describe(config, group);
  const forRollout = template.apply((template): DesiredGroup => ({
    template: { ...template, arrival: "user-data" },
    max: group.group.max,
    isPrivate: group.isPrivate,
  }));
  const forSettle = pulumi
    .all([forRollout, targetsOf([group])])
    .apply(([desired, members]) => ({ ...desired, members }));
  return { ...common, forCheck: forRollout, forRollout, forSettle };
}

/** The values in these machines' configs that the user has marked as secret. A diff never shows them. */
export function secretValuesOf({ settings }: TalosConfig, machines: NodeSpec[]): pulumi.Output<string[]> {
  const patches = new Set(machines.flatMap((machine) => userPatches(settings, machine)));
  const { endpoint, certSans } = settings;
  // A config holds the endpoint's host alone, too.
  const host = endpoint && pulumi.output(endpoint).apply((url) => hostOf(apiUrl(url)));
  return secretValuesIn([endpoint, host, ...certSans, ...[...patches].map(({ documents }) => documents)]);
}
