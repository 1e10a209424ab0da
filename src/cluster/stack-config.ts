/** Turns Pulumi's flat stack config into the arguments of `Cluster`. */
import { distance } from "fastest-levenshtein";
import type { ValidationIssue } from "../model/issues.ts";
import { type Data, isData } from "../util/data.ts";
import { STRAY_NAMESPACES } from "./settings.ts";

/** The engine passes maps and lists as JSON, and every other value as bare text. */
function parseValue(text: string): unknown {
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
      if (text !== "") args[key] = parseValue(text);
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
  // The components read no config, so pass the provider's token on for the cloud controller and the CSI driver.
  if (isData(args.hetzner) && config["hcloud:token"]) args.hetzner.clusterToken ??= config["hcloud:token"];
  return { args, issues };
}
