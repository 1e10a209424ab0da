/** A plan as text for a terminal, as a comment for a pull request, or as JSON. */
import { formatRefusal } from "../../reconcile/plan/plan.ts";
import { differenceLines } from "../../reconcile/preview/report.ts";
import { colourDiff, paint, printable } from "../terminal.ts";
import type { StackPlan } from "./stack-plan.ts";

/** GitHub takes 65,536 characters in a comment, and each of the three parts gets a share. */
const LIMITS = { differences: 45_000, warnings: 5_000, refusals: 8_000 };

export const asJson = (plan: StackPlan): string => JSON.stringify(plan, null, 2);

export function asText({ summary, differences, warnings, refusals }: StackPlan): string {
  const lines = [
    paint("bold", summary),
    ...differences.flatMap(colourDiff),
    ...warnings.flatMap((warning) => ["", `${paint("yellow", "Warning:")} ${printable(warning)}`]),
    ...refusals.flatMap((refusal) => ["", `${paint("red", "Refused:")} ${printable(formatRefusal(refusal))}`]),
  ];
  return lines.join("\n");
}

/** The fence is longer than any run of backticks in the text, so nothing in the text can end the block. */
function codeBlock(language: string, lines: string[], limit: number): string {
  const whole = printable(lines.join("\n").trim());
  const text = whole.length > limit ? `${whole.slice(0, limit)}\n... Run talos-anywhere plan to see the rest.` : whole;
  // A run that is too long for a fence is broken up.
  const safe = text.replace(/`{8}(?=`)/g, "$& ");
  const longest = (safe.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${safe}\n${fence}`;
}

/** The summary has names of nodes and clusters. As entities, their signs start no link, tag or mention. */
const asPlainText = (text: string): string =>
  printable(text)
    .replaceAll("`up`", "up")
    .replace(/[^\p{L}\p{N} .,:/-]/gu, (sign) => `&#${sign.codePointAt(0)};`);

export function asMarkdown({ summary, differences, warnings, refusals }: StackPlan): string {
  const part = (heading: string, language: string, lines: string[], limit: number): string[] =>
    lines.length > 0 ? [heading, codeBlock(language, lines, limit)] : [];
  return [
    `**${asPlainText(summary)}**`,
    ...part("Refused:", "text", refusals.map(formatRefusal), LIMITS.refusals),
    ...part("Changes:", "diff", differences.flatMap(differenceLines), LIMITS.differences),
    ...part("Warnings:", "text", warnings, LIMITS.warnings),
  ].join("\n\n");
}
