/** Runs the checks on rendered configs, and names the patch behind each finding. */
import { uniqBy } from "es-toolkit/array";
import type { ValidationIssue } from "../../../model/issues.ts";
import { contentOf, valuesIn } from "../content.ts";
import type { Sample } from "../validate.ts";
import { checkBoot } from "./boot.ts";
import type { Finding, RenderedNode } from "./finding.ts";
import { checkFirewall } from "./firewall.ts";
import { checkLinks, checkVip } from "./links.ts";
import { checkOverrides } from "./overrides.ts";

export interface Verdict {
  issues: ValidationIssue[];
  warnings: string[];
}

function blame({ fields, value, message }: Finding, { path, userPatches }: Sample): ValidationIssue {
  const has = (text: string): boolean => fields.some((field) => valuesIn(contentOf(text), field).length > 0);
  const suspects = userPatches.filter(({ documents }) => documents.some(has));
  const quotes = ({ documents }: Sample["userPatches"][number]): boolean =>
    value !== undefined && documents.some((text) => text.includes(value));
  // A patch that deletes a whole section has none of the fields.
  const deleter = userPatches.findLast(({ documents }) => documents.some((text) => text.includes("$patch")));
  const cause = suspects.findLast(quotes) ?? suspects.at(-1) ?? deleter;
  const isSecret = value && suspects.some((patch) => patch.secret && (patch === cause || quotes(patch)));
  return { path: cause?.path ?? path, message: isSecret ? message.replaceAll(value, "[secret]") : message };
}

export function inspectConfigs(all: (RenderedNode & { sample: Sample })[]): Verdict {
  const found = all
    .filter(({ sample }) => sample.userPatches.length > 0)
    .flatMap((rendered) =>
      [checkBoot, checkLinks, checkFirewall, checkOverrides]
        .flatMap((check) => check(rendered))
        .concat(checkVip(rendered, all))
        .map((finding) => ({ level: finding.level, ...blame(finding, rendered.sample) })),
    );
  const at = (level: Finding["level"]): ValidationIssue[] =>
    uniqBy(found, (finding) => JSON.stringify(finding))
      .filter((finding) => finding.level === level)
      .map(({ path, message }) => ({ path, message }));
  return { issues: at("refusal"), warnings: at("warning").map(({ path, message }) => `${path} ${message}`) };
}
