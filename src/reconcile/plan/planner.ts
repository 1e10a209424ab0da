/** Decides, from the live and the wanted state alone, what happens to which node and in what order. */
import type { Live, LiveNode } from "../state.ts";
import { changesOf, extensionRefusals, uncordonsOf } from "./changes.ts";
import { etcdRefusals, hasQuorum, sparingTwoMembers, successionRefusals } from "./etcd.ts";
import { deadNodeRefusal, identityRefusals, missesChange } from "./identity.ts";
import { kubeSpanRefusals, withRemovals } from "./kubespan.ts";
import { planWithoutControlPlane, planWithoutQuorum } from "./outage.ts";
import { type Phase, type Plan, proceed, refuse } from "./outcome.ts";
import { type Batch, type Goal, inBatches } from "./steps.ts";
import { type Survey, surveyOf } from "./survey.ts";
import { versionRefusals } from "./versions.ts";
import { brokenWorkerRefusals } from "./workers.ts";

export type { Phase, Plan };

const evictionsOf = (nodes: LiveNode[]): Batch[] => nodes.map((node) => [{ action: "evict", node }]);

const notesOf = ({ skipped, down }: Survey): string[] => [
  ...skipped.map(({ name }) => `${name} is in skipNodes and stays as it is`),
  ...down.map(({ name }) => `${name} is down, but this change does not concern it`),
];

function planForWorkingCluster(goal: Goal, live: Live, phase: Phase): Plan {
  const survey = surveyOf(goal, live);
  if (phase === "admit") return proceed(evictionsOf(survey.evicted.filter(({ leaving }) => leaving)));

  const changes = changesOf(goal, survey);
  const removals = inBatches(survey.leaving.map((node) => ({ action: "remove", node })));
  const paced = sparingTwoMembers(goal, survey, changes, phase);
  const refusals = [
    ...versionRefusals(goal, { ...live, nodes: survey.staying }, survey.managed, survey.skipped),
    ...survey.down.filter(missesChange).map(deadNodeRefusal),
    ...etcdRefusals(survey, changes, removals, phase),
    ...extensionRefusals(goal, survey),
    ...brokenWorkerRefusals(survey, changes),
    ...paced.refusals,
    ...kubeSpanRefusals(goal, survey),
    ...successionRefusals(survey, phase),
  ];
  if (refusals.length > 0) return refuse(...refusals);

  const work = [...paced.batches, ...uncordonsOf(survey, changes)];
  return proceed(
    [...evictionsOf(survey.evicted), ...withRemovals(goal, survey, work, removals, phase)],
    notesOf(survey),
  );
}

export function plan(goal: Goal, live: Live, phase: Phase): Plan {
  const misidentified = live.nodes.flatMap((node) => identityRefusals(node, live.nodes));
  if (misidentified.length > 0) return refuse(...misidentified);
  if (!live.apiAnswers || !live.etcdAnswers) return planWithoutControlPlane(goal, live, phase);
  if (!hasQuorum(live)) return planWithoutQuorum(goal, live, phase);
  return planForWorkingCluster(goal, live, phase);
}
