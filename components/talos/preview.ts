/** Shows in a preview what the `up` will do to the nodes, which Pulumi's own diff cannot know. */
import * as pulumi from "@pulumi/pulumi";
import { mapValues } from "es-toolkit/object";
import { isGroup, type Machine, type MachineGroup } from "../../src/model/machine.ts";
import { isMocked, knownOr } from "../../src/pulumi/engine.ts";
import { warnOnce } from "../../src/pulumi/errors.ts";
import { handOver, isRunByPlan } from "../internal/hand-over.ts";
import type { DeclaredCluster } from "../../src/reconcile/preview/declared.ts";
import { idOfSchematic, schematicOf } from "../../src/talos/image.ts";
import type { Data } from "../../src/util/data.ts";
import { isOnPath } from "../../src/util/exec.ts";
import { stateOf } from "../platforms/deployed.ts";
import type { TalosConfig } from "./config.ts";
import type { Desired } from "./desired-state.ts";

interface PreviewArgs {
  name: string;
  config: TalosConfig;
  settings: Data;
  machines: Desired<Machine | MachineGroup, unknown>[];
  /** A preview knows its output only if the `up` will not run it. */
  rollout: { stdout: pulumi.Output<string> };
}

const ifKnown = (value: unknown): pulumi.Output<unknown> => knownOr<unknown>(pulumi.output(value), undefined);

function declaredMachine({ machine, forCheck, forSettle }: PreviewArgs["machines"][number]): object {
  const { name, path, role, pool, maxUnavailable, maxWave, dataDisks } = machine;
  const placement = { path, role, pool, maxUnavailable, maxWave };
  if (!isGroup(machine)) {
    const [node, template] = [forSettle, forCheck].map(ifKnown);
    return {
      name,
      placement: { ...placement, arrival: machine.arrival },
      isAdopted: machine.adopted,
      dataDisks,
      node,
      template,
    };
  }
  const template = ifKnown(forCheck.apply((group) => (group as { template: object }).template));
  const group = { ...machine.group, isPrivate: machine.isPrivate };
  return { name, placement: { ...placement, arrival: "user-data" }, group, template };
}

function declaredCluster(
  { name, config, settings, machines }: PreviewArgs,
  urn: string,
): pulumi.Output<DeclaredCluster> {
  const texts = new Set(machines.map(({ machine }) => schematicOf(config.settings, machine)));
  const schematics = Object.fromEntries([...texts].map((text) => [idOfSchematic(text), text]));
  const baseConfigs = ifKnown(config.baseConfigs);
  const declared = {
    urn,
    name,
    settings: mapValues(settings, ifKnown),
    baseConfigs,
    machines: machines.map(declaredMachine),
    schematics,
    restore: config.settings.restore,
  };
  return pulumi.output(declared) as pulumi.Output<unknown> as pulumi.Output<DeclaredCluster>;
}

/** The result resolves once all has been said. Something must wait for it, or an inline program would end too soon. */
export function previewChange(cluster: pulumi.Resource, args: PreviewArgs): pulumi.Output<unknown> | undefined {
  if (!pulumi.runtime.isDryRun() || isMocked()) return undefined;
  // As an Output, the URN would make a child that waits for the result depend on the component, and so on itself.
  const urn = pulumi.output(new Promise<string>((resolve) => cluster.urn.apply(resolve)));
  const declared = (): pulumi.Output<DeclaredCluster> => urn.apply((known) => declaredCluster(args, known));
  if (isRunByPlan()) return declared().apply((known) => handOver("cluster", known));

  return ifKnown(args.rollout.stdout).apply((stdout) => {
    if (stdout !== undefined || !isOnPath("talosctl")) return undefined;
    return pulumi.all([declared(), stateOf(args.config)]).apply(async ([known, read]) => {
      const states = read();
      if (!states?.[known.urn]) return;
      // Most previews change no node, and need not load the planner.
      const { describeForPreview } = await import("../../src/reconcile/preview/for-preview.ts");
      const { text, warnings } = await describeForPreview(known, states);
      if (text) await pulumi.log.info(text, cluster);
      warnOnce(...warnings);
    });
  });
}
