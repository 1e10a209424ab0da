/** Pools whose machines run Ubuntu. */
import { reporter, type ValidationIssue } from "../model/issues.ts";
import type { NodeSpec } from "../model/machine.ts";
import { oneOf } from "../settings/values.ts";

export const osSetting = {
  /**
   * The operating system of the pool's nodes. With `ubuntu`, they run Ubuntu 24.04, must be workers, and are set up
   * over SSH. It cannot change after the node is created.
   */
  os: oneOf("talos", "ubuntu").default("talos"),
};

export type Os = "talos" | "ubuntu";

/** `extensions` are those that the user has set. */
export function checkUbuntuPool(spec: NodeSpec, issues: ValidationIssue[], extensions = spec.extensions): void {
  const report = reporter(issues, `${spec.platform}.pools.${spec.pool}`);
  if (spec.role !== "worker" || spec.group)
    report(
      "os",
      "is ubuntu, which is for workers with count or nodes. Remove role and autoScaling from this pool, or use Talos.",
    );
  if (spec.diskEncryption && spec.diskEncryption !== "none")
    report("diskEncryption", `is ${spec.diskEncryption}, but only Talos nodes can be encrypted. Remove it.`);
  if (spec.patches.length + spec.kernelArgs.length + extensions.length > 0)
    report("os", "is ubuntu, where patches, extensions and kernelArgs have no effect. Remove them.");
}

/** The two lists of a platform's plan. */
export const byOs = <Node extends { os: Os }>(all: Node[]): { nodes: Node[]; ubuntu: Node[] } => ({
  nodes: all.filter(({ os }) => os === "talos"),
  ubuntu: all.filter(({ os }) => os === "ubuntu"),
});
