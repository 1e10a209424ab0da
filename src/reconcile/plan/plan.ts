/** What the planner answers. */
import { type Batch, kindOf, type Step } from "./steps.ts";

/**
 * - `check` runs before any machine is created or changed. Its only steps are drains before a disk's removal.
 * - `preflight` runs in a first `up`, which has no cluster to change.
 * - `rollout` runs before new machines get their first config. It removes only dead nodes.
 * - `before-join` removes the old nodes that have died since, because they would keep new members out of etcd.
 * - `settle` runs once the new nodes have joined, and does all that is left.
 */
export type Phase = "check" | "preflight" | "rollout" | "before-join" | "settle";

/** Programs may rely on a code, but not on a message. */
export type RefusalCode =
  | `address-${"changed" | "in-use"}`
  | `adoption-${"changes-node" | "incomplete"}`
  | `api-${"down" | "upgrade-first"}`
  | `control-plane-${"unhealthy" | "not-in-etcd" | "not-replaced"}`
  | `etcd-${"no-quorum" | "two-members"}`
  | `kubernetes-${"downgrade" | "minor-skipped" | "too-old" | "kubelet-skew"}`
  | `machine-${"foreign" | "unreachable" | "too-new" | "rejects-config" | "misfit" | "needs-restart"}`
  | `talos-${"downgrade" | "minor-skipped" | "node-skew"}`
  | "disk-in-use"
  | "firewall-blocks-node"
  | "fixed-setting-changed"
  | "group-shrinks"
  | "kubespan-needed"
  | "no-route"
  | "node-down"
  | "preview-failed"
  | "talosctl-too-old"
  | "worker-unhealthy";

export interface Refusal {
  code: RefusalCode;
  /** What is wrong, and what to do about it. */
  message: string;
  /** The name of the node that it is about, if it is about one. */
  node?: string;
}

/** Plain data without a secret. A plan with a refusal has no batches. */
export interface Plan {
  refusals: Refusal[];
  /** The nodes that are left as they are, and why. */
  notes: string[];
  /** The drift that the plan leaves alone or overwrites. */
  warnings: string[];
  batches: Batch<string>[];
  /** These batches must run before the rest can be planned. */
  partial: boolean;
}

const SHOWN_REFUSALS = 20;

export const refusal = (code: RefusalCode, message: string, node?: { name: string }): Refusal => ({
  code,
  message,
  node: node?.name,
});

export const refuse = (refusals: Refusal[]): Plan => ({
  refusals,
  notes: [],
  warnings: [],
  batches: [],
  partial: false,
});

export function proceed(batches: Batch[], { notes = [], partial = false }: Partial<Plan> = {}): Plan {
  const named = batches.map((batch) => batch.map((step) => ({ ...step, node: step.node.name })));
  return { refusals: [], notes, warnings: [], batches: named, partial };
}

const labelOf = (step: Step<string>): string =>
  step.action === "upgrade" && step.config ? "upgrade with the new config" : kindOf(step);

/** Such as `upgrade: cp-1, then worker-1 and worker-2`. */
export function formatBatches(batches: Batch<string>[]): string[] {
  const lines: string[] = [];
  let previous = "";
  for (const batch of batches) {
    const kind = [...new Set(batch.map(labelOf))].join(" or ");
    const names = batch.map(({ node }) => node).join(" and ");
    lines.push(kind === previous ? `${lines.pop()}, then ${names}` : `${kind}: ${names}`);
    previous = kind;
  }
  return lines;
}

/** The code ends the first line, because further lines may be commands to paste. */
export const formatRefusal = ({ code, message }: { code: string; message: string }): string =>
  message.replace(/$/m, ` [${code}]`);

export const formatPlan = ({ refusals, notes, batches }: Plan): string[] => [
  ...refusals.slice(0, SHOWN_REFUSALS).map((one) => `  - ${formatRefusal(one)}`),
  ...(refusals.length > SHOWN_REFUSALS ? [`  - and ${refusals.length - SHOWN_REFUSALS} more`] : []),
  ...notes,
  ...formatBatches(batches).map((line) => `plan: ${line}`),
];
