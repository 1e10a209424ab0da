/** Adds a restore to the report of an `up`. */
import { mapValues } from "es-toolkit/object";
import type { ResourceStates } from "../../model/deployed.ts";
import { restoreId } from "../../protocol/digest.ts";
import type { Restore } from "../../protocol/payloads.ts";
import { WHAT_IS_LOST } from "../restore/checks.ts";
import { isControlPlane } from "../state.ts";
import type { DeclaredCluster } from "./declared.ts";
import { childUrn } from "./deployed.ts";
import type { NodeAction } from "./predict.ts";
import type { Report } from "./report.ts";

export const pendingRestore = ({ urn, restore }: DeclaredCluster, states: ResourceStates): Restore | undefined =>
  restore && !states[childUrn(urn, `-restore-${restoreId(restore)}`)] ? restore : undefined;

/** The control planes that the edit removes are taken to be dead. */
export function withRestore(report: Report, declared: DeclaredCluster, states: ResourceStates): Report {
  const restore = pendingRestore(declared, states);
  if (!restore) return report;
  const controlPlanes = declared.machines.filter(({ placement }) => isControlPlane(placement));
  const isOf = (machine: DeclaredCluster["machines"][number], name: string): boolean =>
    name === machine.name || (machine.group !== undefined && name.startsWith(`${machine.placement.pool}-new-`));
  const names = Object.keys(report.nodes).filter((name) => controlPlanes.some((machine) => isOf(machine, name)));
  const nodes = mapValues(report.nodes, ({ actions }, name) => {
    if (actions.includes("leave-etcd")) return { actions: actions.filter((action) => /^(leave|delete)$/.test(action)) };
    if (!names.includes(name)) return { actions };
    const restores: NodeAction[] = name === names[0] ? ["restore"] : [];
    const others: NodeAction[] = actions.filter((action) => action !== "bootstrap");
    return {
      actions: others.includes("join")
        ? others.toSpliced(-1, 0, ...restores)
        : ["reboot" as const, ...restores, ...others],
    };
  });
  const consent = restore.overwrite ? "" : " It is refused if etcd still has its quorum.";
  const warning = `This \`up\` restores etcd from ${restore.from}. That ${WHAT_IS_LOST}.${consent}`;
  return { ...report, nodes, warnings: [warning, ...report.warnings] };
}
