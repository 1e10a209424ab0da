/** How many nodes change at once. */
import { chunk, partition } from "es-toolkit/array";
import { POOL_LABEL } from "../../model/labels.ts";
import { isControlPlane } from "../state.ts";
import { type Batch, impactOf, type Step } from "./steps.ts";

/** Each node of a wave takes a process on the operator's computer. */
const LARGEST_WAVE = 24;

function byPool(steps: Step[]): { controlPlanes: Batch[]; pools: Step[][] } {
  const [controlPlanes, workers] = partition(steps, ({ node }) => isControlPlane(node));
  const pools = Map.groupBy(workers, ({ node }) => node.desired?.pool ?? node.kubeNode?.labels[POOL_LABEL]);
  return { controlPlanes: controlPlanes.map((step) => [step]), pools: [...pools.values()] };
}

/** Control planes one at a time, then each pool's workers by its `maxUnavailable`. The order is kept otherwise. */
export function inBatches(steps: Step[]): Batch[] {
  const { controlPlanes, pools } = byPool(steps);
  const limitOf = ({ node }: Step): number => (node.desired ?? node.kubeNode?.record)?.maxUnavailable ?? 1;
  return [...controlPlanes, ...pools.flatMap((pool) => chunk(pool, Math.min(...pool.map(limitOf))))];
}

/** For steps that restart nothing: each control plane and one worker of each pool alone, then waves that double. */
export function inWaves(steps: Step[]): Batch[] {
  const { controlPlanes, pools } = byPool(steps);
  // A step whose result is not checked would prove nothing as the first.
  const queues = pools.map((pool) =>
    partition(pool, (step) => !step.unchecked && impactOf(step).needsHealthCheck).flat(),
  );
  const batches = [...controlPlanes, ...queues.map((queue) => queue.splice(0, 1))];
  for (let size = 2; queues.some(({ length }) => length > 0); size = Math.min(2 * size, LARGEST_WAVE)) {
    const wave: Batch = [];
    for (const queue of queues)
      wave.push(...queue.splice(0, Math.min(size - wave.length, queue[0]?.node.desired?.maxWave ?? size)));
    batches.push(wave);
  }
  return batches;
}
