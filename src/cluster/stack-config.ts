/** Turns Pulumi's flat stack config into the arguments of `Cluster`. */
import { distance } from "fastest-levenshtein";
import type { ValidationIssue } from "../model/issues.ts";
import { PLATFORMS } from "../platforms/index.ts";
import { type Data, isData } from "../util/data.ts";
import { clusterSchema, STRAY_NAMESPACES } from "./settings.ts";

/** The engine passes maps and lists as JSON, and every other value as bare text. */
function parseValue(text: string): unknown {
  try {
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** Namespaces that belong to a provider but look like a block of the settings. */
const PROVIDER_BLOCKS = new Map<string, "hetzner" | "aws">([
  ["hcloud", "hetzner"],
  ["aws", "aws"],
]);

/** The setting that a key of another namespace looks like. */
function settingLike(namespace: string, key: string): string | undefined {
  const block = PROVIDER_BLOCKS.get(namespace);
  if (block && Object.hasOwn(PLATFORMS[block].schema.shape, key)) return `${block}.${key}`;
  if (namespace === "nvidia") return `nvidia.${key}`;
  // Providers have an `endpoint` of their own.
  return key !== "endpoint" && Object.hasOwn(clusterSchema.shape, key) ? key : undefined;
}

export function readStackConfig(
  config: Record<string, string>,
  project: string,
): { args: Data; issues: ValidationIssue[]; warnings: string[] } {
  const args: Data = {};
  const issues: ValidationIssue[] = [];
  const warnings: string[] = [];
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
    } else {
      const setting = settingLike(namespace, key);
      if (!setting) continue;
      const message = `has no effect, because it is in the namespace ${namespace}. Did you mean the setting ${setting}?`;
      // Ignoring it would remove nodes. Any other key may be for code that the user has added to the program.
      const holdsNodes = /^(\w+\.pools|ubuntu)$/.test(setting) || Object.hasOwn(PLATFORMS, setting);
      const isSet = `${project}:${setting}` in config;
      if (holdsNodes && !isSet && isData(parseValue(text))) issues.push({ path: fullKey, message });
      else warnings.push(`${fullKey} ${message}`);
    }
  }
  // The components read no config, so pass the provider's token on for the cloud controller and the CSI driver.
  if (isData(args.hetzner) && config["hcloud:token"]) args.hetzner.clusterToken ??= config["hcloud:token"];
  return { args, issues, warnings };
}
