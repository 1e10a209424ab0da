/** Turns Pulumi's flat stack config into the arguments of `Cluster`. */
import * as pulumi from "@pulumi/pulumi";
import { distance } from "fastest-levenshtein";
import { isPair, parseDocument, visit } from "yaml";
import type { ValidationIssue } from "../model/issues.ts";
import { type Data, isData, mapValues } from "../util/data.ts";
import { STRAY_NAMESPACES } from "./settings.ts";

/** Settings that name or place resources, and so stand in the state as plain text whatever they come from. */
const ALWAYS_PLAIN = [
  "clusterName",
  "talosVersion",
  "kubernetesVersion",
  "vip",
  "dnsDomain",
  "adminCidrs",
  "extensions",
  "kernelArgs",
];

/** The engine hands maps and lists over as JSON, and every other value as bare text. */
function decode(text: string): unknown {
  try {
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

export function readStackConfig(
  config: Record<string, string>,
  project: string,
): { args: Data; issues: ValidationIssue[] } {
  const args: Data = {};
  const issues: ValidationIssue[] = [];
  for (const [fullKey, text] of Object.entries(config)) {
    const [namespace = "", key = ""] = fullKey.split(/:(.*)/);
    if (namespace === project) {
      // A key with nothing after it arrives as empty text.
      if (text !== "") args[key] = decode(text);
    } else if (STRAY_NAMESPACES.has(namespace)) {
      const path = `${STRAY_NAMESPACES.get(namespace)}.${key}`;
      issues.push({
        path: fullKey,
        message: `has no effect. Use \`pulumi config set --path ${path}\`, with --secret for a credential.`,
      });
    } else if (distance(namespace.toLowerCase(), project) <= project.length / 5) {
      issues.push({ path: fullKey, message: `has no effect. Did you mean ${project}:${key}?` });
    }
  }
  // The components read no config, so the provider's token is handed to those that run in the cluster.
  if (isData(args.hetzner) && config["hcloud:token"]) args.hetzner.clusterToken ??= config["hcloud:token"];
  return { args, issues };
}

/** Keys whose numbers are meant as numbers, in whatever base. */
const NUMERIC = /^(permissions|\w*[mM]ode)$/;

/** The engine hands over 7 for `007` and 1 for `1.0`, so only the stack file's text shows what was lost. */
export function misreadNumbers(source: string): string[] {
  const warnings: string[] = [];
  visit(parseDocument(source, { uniqueKeys: false }), {
    Scalar(_, { type, tag, source: written = "" }, path) {
      if (type !== "PLAIN" || tag || !/^[-+]?(\d[\d_]*(\.\d*)?(e[-+]?\d+)?|0x[\da-f]+)$/i.test(written)) return;
      const digits = written.replaceAll("_", "");
      const read = /^0[0-7]+$/.test(digits) ? parseInt(digits, 8) : Number(digits);
      const keys = path.filter(isPair).map(({ key }) => String(key));
      if (!Number.isFinite(read) || String(read) === written || NUMERIC.test(keys.at(-1) ?? "")) return;
      const setting = keys.join(".").replace(/^config\.([^.:]*:)?/, "");
      warnings.push(`${setting}: YAML reads ${written} as the number ${read}. Write ${read}, or put it in quotes.`);
    },
  });
  return warnings;
}

/** Patches and credentials are secret wherever they come from, which leaves the chart values. */
function hideValues(value: unknown): unknown {
  if (!isData(value)) return value;
  return mapValues(value, (inner, key) =>
    key === "values" ? pulumi.secret(inner) : key === "pools" || key === "nodes" ? inner : hideValues(inner),
  );
}

/** A `secure:` value at any depth marks its whole top-level key as secret, and arrives as plain text all the same. */
export function keepSecret(args: Data, isSecret: (key: string) => boolean): { args: Data; warnings: string[] } {
  const hide = (value: unknown, key: string): unknown => {
    if (key === "endpoint") return pulumi.secret(value);
    return key === "certSans" && Array.isArray(value)
      ? value.map((name) => pulumi.secret(name as string))
      : /patches$/i.test(key)
        ? value
        : hideValues(value);
  };
  return {
    args: mapValues(args, (value, key) => (isSecret(key) ? hide(value, key) : value)),
    warnings: ALWAYS_PLAIN.filter((key) => key in args && isSecret(key)).map(
      (key) => `${key} is set as a secret, but stands in the state as plain text.`,
    ),
  };
}
