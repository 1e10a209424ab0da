/** Plans the next `up` from the stack's state alone. It calls no node. */
import type { TalosClient } from "../../clients/talos.ts";
import type { ResourceStates } from "../../model/deployed.ts";
import { listed } from "../../util/prose.ts";
import { completeDesiredState, type DeclaredCluster, missingMembers } from "./declared.ts";
import { type DeployedCluster, deployedCluster, schematicsIn } from "./deployed.ts";
import type { Comparison } from "./differences.ts";
import { observeFromState, withDeployedMembers } from "./from-state.ts";
import { type Report, reportChange, reportCreation } from "./report.ts";
import { withRestore } from "./restore.ts";

const ASK_NODES = "Run `talos-anywhere plan --live` to ask the nodes.";

/** Says where the report may be incomplete, with or without a call to the nodes. */
export function unknownsOf({ machines, baseConfigs }: DeclaredCluster, { desired }: DeployedCluster): string[] {
  const unknown = machines.filter(({ node, template }) => !baseConfigs || !(node ?? template)).map(({ name }) => name);
  const hidden = "Present values are hidden until an `up` of this release has recorded which of them are secret.";
  return [
    ...(unknown.length > 0
      ? [
          `The config of ${listed(unknown)} depends on a value that only the \`up\` knows. It may change more than is shown.`,
        ]
      : []),
    ...(desired.secretValues ? [] : [hidden]),
  ];
}

export const comparisonOf = (
  declared: DeclaredCluster,
  deployed: DeployedCluster,
  states: ResourceStates,
): Comparison => ({
  deployed: deployed.desired,
  desired: completeDesiredState(declared, deployed),
  schematics: { ...schematicsIn(states), ...declared.schematics },
});

export async function reportOffline(
  declared: DeclaredCluster,
  states: ResourceStates,
  talos: Pick<TalosClient, "patchConfig">,
): Promise<Report> {
  const deployed = deployedCluster(states, declared.urn);
  if (!deployed) return withRestore(reportCreation(declared), declared, states);
  const comparison = comparisonOf(declared, deployed, states);
  const before = withDeployedMembers(deployed.desired, deployed.desired);
  const desired = withDeployedMembers(comparison.desired, deployed.desired);
  const observed = await observeFromState(before, desired, talos);
  const report = reportChange({ ...comparison, desired }, observed, missingMembers(declared, desired));
  const behind = before.skipNodes.filter((name) => !desired.skipNodes.includes(name));
  const warnings = [
    ...(deployed.isFinished
      ? []
      : [`The last \`up\` did not finish, and this plan starts from the one before. ${ASK_NODES}`]),
    ...(behind.length > 0
      ? [`${listed(behind)} may be behind after skipNodes, and reboot to catch up. ${ASK_NODES}`]
      : []),
    ...unknownsOf(declared, deployed),
  ];
  return withRestore({ ...report, warnings: [...warnings, ...report.warnings] }, declared, states);
}
