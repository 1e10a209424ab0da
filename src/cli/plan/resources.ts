/** Describes the engine's own steps: those on charts, machines, networks and the program's other resources. */
import type { EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation/events.js";
import { mapValues, omit, pick } from "es-toolkit/object";
import { type Difference, NO_SECRETS } from "../../reconcile/preview/differences.ts";
import { type Data, isData } from "../../util/data.ts";
import { diffLines } from "../../util/diff.ts";
import { HIDDEN } from "../../util/redact.ts";
import { SECRET_SIGNATURE } from "../stack.ts";

export type EngineStep = StepEventMetadata;

const RELEASE = "kubernetes:helm.sh/v3:Release";
/** The engine's stand-in for a value that a preview does not know. */
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

const VERBS: Partial<Record<string, string>> = {
  create: "Create",
  update: "Update",
  replace: "REPLACE",
  delete: "DELETE",
};

/** Pulumi neither shows nor counts these steps, but a current CLI sends events for them. */
const isDefaultProvider = ({ urn }: EngineStep): boolean => /::pulumi:providers:[^:]+::default/.test(urn);

/** In the order of their URNs, so that two plans of one edit read the same. */
export const stepsOf = (events: EngineEvent[]): EngineStep[] =>
  events
    .flatMap(({ resourcePreEvent }) => resourcePreEvent?.metadata ?? [])
    .filter((step) => !isDefaultProvider(step))
    .sort((a, b) => (a.urn < b.urn ? -1 : 1));

export const nameOf = ({ urn }: { urn: string }): string => urn.split("::").slice(3).join("::");

const isOurs = ({ urn }: EngineStep): boolean => urn.split("::")[2]?.includes("talos-anywhere:") ?? false;

/** An event has no secret's value, but a mark in its place. */
function readable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(readable);
  if (value === UNKNOWN) return "(known in the up)";
  // A schematic's whole id would be taken for a token.
  if (typeof value === "string") return value.replace(/(?<=factory\.talos\.dev\/image\/\w{8})\w{56}/, "...");
  if (!isData(value)) return value;
  return SECRET_SIGNATURE in value ? HIDDEN : mapValues(omit(value, ["__defaults"]), readable);
}

function inputLines({ old, new: current }: EngineStep, select = (inputs: Data): Data => inputs): string[] {
  const [before, after] = [old, current].map((state) => select(readable(state?.inputs ?? {}) as Data)) as [Data, Data];
  const lines = diffLines(before, after, NO_SECRETS);
  return lines.length > 0 ? lines : ["  (The change is in a value that is secret.)"];
}

/** With the API out of reach the provider hides a change. The Command beside each of our releases still has it. */
export function chartDifferences(steps: EngineStep[]): Difference[] {
  const commands = new Map(steps.filter(({ op }) => op === "update").map((step) => [step.urn, step]));
  const ofCommand = ({ stdin }: Data): Data =>
    String(stdin).startsWith("{") ? (JSON.parse(stdin as string) as Data) : {};
  return steps
    .filter(({ type }) => type === RELEASE)
    .flatMap((release) => {
      const { chart, version } = readable((release.new ?? release.old)?.inputs ?? {}) as Data;
      const name = String(chart).split("/").at(-1);
      const command = commands.get(`${release.urn.replace(RELEASE, "command:local:Command")}-chart`);
      if (release.op === "create") return { title: `Install the chart ${name} ${String(version)}`, lines: [] };
      if (release.op === "delete") return { title: `UNINSTALL the chart ${name}`, lines: [] };
      if (release.op === "replace") return { title: `REINSTALL the chart ${name}`, lines: inputLines(release) };
      if (release.op === "update" && isOurs(release))
        return {
          title: `Chart ${name}`,
          lines: inputLines(release, (inputs) => pick(inputs, ["version", "repositoryOpts", "values"])),
        };
      if (release.op === "update") return { title: `Chart ${name}`, lines: [] };
      return command ? { title: `Chart ${name}`, lines: inputLines(command, ofCommand) } : [];
    });
}

/** The inputs of the program's own resources are not shown, because nothing here knows what they mean. */
export function resourceDifferences(steps: EngineStep[]): Difference[] {
  const isTold = (step: EngineStep): boolean =>
    step.type === RELEASE || step.type.startsWith("pulumi:") || (isOurs(step) && /^(command|talos):/.test(step.type));
  return steps
    .filter((step) => VERBS[step.op] && (step.new ?? step.old)?.custom && !isTold(step))
    .map((step) => ({
      title: `${VERBS[step.op]} ${step.type.replace(/:.*:/, " ")} ${nameOf(step)}`,
      lines: isOurs(step) && step.old && step.new ? inputLines(step) : [],
    }));
}
