/** Puts a cluster's machines into the form that the rollout and settle read. */
import * as pulumi from "@pulumi/pulumi";
import { parseTaints } from "../../src/model/labels.ts";
import { isGroup, type Machine, type MachineGroup, type NodeSpec } from "../../src/model/machine.ts";
import { digest } from "../../src/protocol/digest.ts";
import type { DesiredGroup, DesiredNode, NodeTemplate, Target } from "../../src/protocol/payloads.ts";
import type { TalosSettings } from "../../src/settings/talos.ts";
import { extensionsOf, installerImage, schematicOf } from "../../src/talos/image.ts";
import { labelsOf } from "../../src/talos/patches/generated.ts";
import { dialAddress } from "./endpoint.ts";

/** What a machine's config is made from. */
export interface ConfigInputs {
  baseConfig: pulumi.Input<string>;
  patches: pulumi.Input<string[]>;
  schematic: pulumi.Input<string>;
}

export const targetOf = (machine: Machine): pulumi.Output<Target> =>
  pulumi
    .output({
      name: machine.nodeName ?? machine.name,
      address: machine.address,
      dial: dialAddress(machine),
      routeHint: machine.routeHint,
    })
    .apply((target): Target => target);

/** The machines themselves, and the members that groups have once they are up to date. */
export function targetsOf(machines: (Machine | MachineGroup)[]): pulumi.Output<Target[]> {
  const targets = machines.map((machine) =>
    isGroup(machine)
      ? pulumi
          .all([machine.members, machine.routeHint])
          .apply(([members, routeHint]) => members.map((member): Target => ({ ...member, routeHint })))
      : targetOf(machine).apply((target) => [target]),
  );
  return pulumi.all(targets).apply((lists) => lists.flat());
}

/** The base config holds the cluster's keys, so the fingerprint betrays no secret of a patch. */
const revisionOf = ({ baseConfig, patches }: ConfigInputs): pulumi.Output<string> =>
  pulumi.unsecret(pulumi.all([baseConfig, patches]).apply((parts) => digest(parts)));

function templateOf(
  settings: TalosSettings,
  spec: NodeSpec,
  configInputs: ConfigInputs,
  revision: pulumi.Input<string>,
): pulumi.Output<Omit<NodeTemplate, "arrival">> {
  const { path, role, platform, pool, maxUnavailable, fixed, hardware } = spec;
  return pulumi
    .all([configInputs.patches, configInputs.schematic, revision])
    .apply(([patches, schematic, revision]): Omit<NodeTemplate, "arrival"> => ({
      ...{ path, role, pool, maxUnavailable, patches, schematic, revision, hardware },
      installer: installerImage(spec, schematic, settings.talosVersion),
      labels: labelsOf(spec, settings.clusterName),
      taints: parseTaints(spec.taints),
      fixed: { platform, ...fixed },
    }));
}

/** What the rollout is told, what settle is told, and the entry in the preview's diff. */
export interface DesiredInputs<T> {
  early: pulumi.Output<T>;
  late: pulumi.Output<T>;
  summary: [string, object];
}

function summaryOf(settings: TalosSettings, spec: NodeSpec, revision: pulumi.Input<string>): [string, object] {
  const { role, pool, labels, taints, hardware, group } = spec;
  const image = [...extensionsOf(settings, spec), digest(schematicOf(settings, spec), 8)].join(" ");
  return [spec.name, { role, pool, image, config: revision, labels, taints, hardware: hardware?.summary, group }];
}

export function desiredStateOfMachine(
  settings: TalosSettings,
  machine: Machine,
  configInputs: ConfigInputs,
): DesiredInputs<DesiredNode> {
  const revision = revisionOf(configInputs);
  const { arrival, maintenanceAddress } = machine;
  const node = pulumi
    .all([templateOf(settings, machine, configInputs, revision), targetOf(machine), maintenanceAddress])
    .apply(([template, target, waitsAt]): DesiredNode => ({
      ...template,
      ...target,
      arrival,
      firstContact: waitsAt ?? target.dial,
    }));
  const late = pulumi.all([node, machine.id]).apply(([node, machineId]): DesiredNode => ({ ...node, machineId }));
  // A machine that boots with its config is created only after the rollout.
  return { early: arrival === "user-data" ? node : late, late, summary: summaryOf(settings, machine, revision) };
}

export function desiredStateOfGroup(
  settings: TalosSettings,
  group: MachineGroup,
  configInputs: ConfigInputs,
): DesiredInputs<DesiredGroup> {
  const revision = revisionOf(configInputs);
  const early = templateOf(settings, group, configInputs, revision).apply((template): DesiredGroup => ({
    template: { ...template, arrival: "user-data" },
    max: group.group.max,
    isPrivate: group.isPrivate,
  }));
  const late = pulumi
    .all([early, targetsOf([group])])
    .apply(([wanted, members]): DesiredGroup => ({ ...wanted, members }));
  return { early, late, summary: summaryOf(settings, group, revision) };
}
