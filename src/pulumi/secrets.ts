/** Secrets that reach the components as plain text: a URL's credentials, and a stack file's `secure:` values. */
import * as pulumi from "@pulumi/pulumi";
import { mapValues } from "es-toolkit/object";
import { parseAllDocuments, visit } from "yaml";
import { isData } from "../util/data.ts";
import { DISTINCTIVE_LENGTH } from "../util/redact.ts";
import { hasUrlCredential } from "../util/url-credentials.ts";

const declared = new Set<string>();

/** Makes `conceal` recognize a text that the checks need as a plain value. */
export function declareSecret(text: string): void {
  declared.add(text);
  // A patch is taken apart into its YAML documents.
  for (const document of text.split(/^---\s*$/m)) if (document.trim()) declared.add(document.trim());
}

export function holdsSecret(value: unknown): boolean {
  if (Array.isArray(value) || isData(value)) return Object.values(value).some(holdsSecret);
  if (typeof value !== "string") return false;
  const isPart = (secret: string): boolean => secret.length >= DISTINCTIVE_LENGTH && value.includes(secret);
  return hasUrlCredential(value) || declared.has(value) || [...declared].some(isPart);
}

function concealed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(concealed);
  if (isData(value)) return mapValues(value, concealed);
  const mark = (known: unknown): unknown => (holdsSecret(known) ? pulumi.secret(known) : known);
  return pulumi.Output.isInstance(value) || value instanceof Promise ? pulumi.output(value).apply(mark) : mark(value);
}

/**
 * A resource's inputs, with those that hold a secret marked. The Kubernetes provider sees no change in the mark, but
 * the Command provider does, so never use this on the `triggers` of a Command.
 */
export const conceal = <Inputs extends object>(inputs: Inputs): Inputs => concealed(inputs) as Inputs;

/** The values of a YAML text, without its keys. */
function scalarsOf(text: string): string[] {
  const scalars: string[] = [];
  for (const document of parseAllDocuments(text.replace(/\r\n?/g, "\n"), { uniqueKeys: false }))
    visit(document, {
      Scalar(position, { value, source }) {
        if (position !== "key") scalars.push(String(value), source ?? "");
      },
    });
  return scalars.filter(Boolean);
}

/** The values in these YAML texts that are secret: all those of a secret Output, and those of a `secure:` value. */
export function secretValuesIn(sources: pulumi.Input<string | string[] | undefined>[]): pulumi.Output<string[]> {
  // A `secure:` value may be a whole patch.
  const ofPatches = new Set([...declared].filter((text) => text.includes("\n")).flatMap(scalarsOf));
  const found = sources.map((source) => {
    const texts = pulumi.output(source);
    return pulumi.all([texts, pulumi.isSecret(texts)]).apply(([texts = [], isSecret]) => {
      const values = isSecret || declared.size > 0 ? [texts].flat().flatMap(scalarsOf) : [];
      return values.filter((value) => isSecret || ofPatches.has(value) || holdsSecret(value));
    });
  });
  return pulumi.secret(pulumi.all(found).apply((lists) => [...new Set(lists.flat())].sort()));
}
