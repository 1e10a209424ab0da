/** Secrets that reach the components as plain text: a URL's credentials, and a stack file's `secure:` values. */
import * as pulumi from "@pulumi/pulumi";
import { mapValues } from "es-toolkit/object";
import { isData } from "../util/data.ts";
import { hasUrlCredential } from "../util/url-credentials.ts";

/** A shorter secret is recognized only as a whole value, since it may be a part of any text by chance. */
const DISTINCTIVE_LENGTH = 8;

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
