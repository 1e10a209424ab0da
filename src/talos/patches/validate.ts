/** Renders and validates configs with talosctl. It uses throw-away secrets, since a new cluster has none yet. */
import { once } from "es-toolkit/function";
import pLimit from "p-limit";
import { parse } from "yaml";
import type { ValidationIssue } from "../../model/issues.ts";
import type { Role } from "../../model/machine.ts";
import { holdsSecret } from "../../pulumi/secrets.ts";
import { cached, isData } from "../../util/data.ts";
import { ToolError } from "../../util/errors.ts";
import { runTool } from "../../util/exec.ts";
import { PrivateFolder } from "../../util/private-folder.ts";
import { generateSecrets } from "../secrets.ts";
import { pack, sizeIssues } from "../user-data.ts";
import { introducedIn } from "./introduced.ts";

/** One node's config, as the patches that make it. */
export interface Sample {
  /** The node's place in the settings. */
  path: string;
  role: Role;
  mode: "metal" | "cloud";
  contract: string;
  userDataLimit?: number;
  patches: string[];
  /** The settings that the last of `patches` come from. */
  userPatches: { path: string; documents: string[]; secret: boolean }[];
}

/** A real control plane's RSA service account key is at least this much larger, gzipped, than the throw-away one. */
const RSA_KEY_BYTES = 2500;

/** The 1.6 contract has an ECDSA service account key, which is much quicker to make than an RSA one. */
export const throwAwaySecrets = once(() => generateSecrets("--talos-version", "v1.6"));

/** What the Talos provider would generate, by the same code. `secrets` is the text of a bundle. */
export function generateConfig(
  folder: PrivateFolder,
  cluster: { clusterName: string; endpoint: string; secrets: string; kubernetesVersion?: string },
  { role, contract }: Sample,
  patches: string[],
): Promise<string> {
  const { clusterName, endpoint, secrets, kubernetesVersion } = cluster;
  const patchFlag = role === "worker" ? "--config-patch-worker" : "--config-patch-control-plane";
  const patchFlags = patches.flatMap((patch) => [patchFlag, `@${folder.write(patch)}`]);
  const version = kubernetesVersion ? ["--kubernetes-version", kubernetesVersion.slice(1)] : [];
  const inputs = ["--with-secrets", folder.write(secrets), "--talos-version", contract, ...version];
  const outputs = ["--output-types", role, "--output", "-", "--with-docs=false", "--with-examples=false"];
  return runTool("talosctl", ["gen", "config", clusterName, endpoint, ...inputs, ...outputs, ...patchFlags]);
}

/** Returns the config that these patches give, or talosctl's error. */
async function render(folder: PrivateFolder, sample: Sample, patches: string[]): Promise<ToolError | string> {
  const cluster = { clusterName: "check", endpoint: "https://192.0.2.1:6443", secrets: await throwAwaySecrets() };
  try {
    const config = await generateConfig(folder, cluster, sample, patches);
    await runTool("talosctl", ["validate", "--config", folder.write(config), "--mode", sample.mode]);
    return config;
  } catch (error) {
    if (error instanceof ToolError) return error;
    throw error;
  }
}

function leaves(value: unknown, path = ""): [string, unknown][] {
  if ((!isData(value) && !Array.isArray(value)) || Object.keys(value).length === 0) return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, path ? `${path}.${key}` : key));
}

const parseQuietly = (text: string): unknown => parse(text, { logLevel: "silent", maxAliasCount: -1 });

/** Talos' error message, without the values of unknown keys or of a secret patch. */
function reasonFor({ output }: ToolError, { userPatches }: Sample): string {
  const unknown = output.split("unknown keys found during decoding:\n")[1];
  const unknownKeys = unknown && leaves(parseQuietly(unknown)).map(([path]) => path);
  if (unknownKeys) return `it does not know ${unknownKeys.join(", ")}`;
  const redacted = userPatches
    .flatMap(({ secret, documents }) => (secret || holdsSecret(documents) ? documents : []))
    .flatMap((document) => leaves(parseQuietly(document)).map(([, value]) => String(value)))
    .filter((value) => value.length > 3)
    .reduce((text, value) => text.replaceAll(value, "[secret]"), output);
  const boilerplate = /generating PKI and tokens|\d+ errors? occurred:|\* v1alpha1.Config:|\t\* /g;
  return new ToolError(redacted.replace(boilerplate, "")).message;
}

export interface Validated {
  /** Missing if talosctl refuses it. */
  config?: string;
  issues: ValidationIssue[];
}

async function validate(folder: PrivateFolder, sample: Sample): Promise<Validated> {
  let { patches, path } = sample;
  let result = await render(folder, sample, patches);
  if (typeof result === "string") {
    const bytes = pack(result).length + (sample.role === "controlplane" ? RSA_KEY_BYTES : 0);
    return { config: result, issues: sizeIssues(path, bytes, sample.userDataLimit) };
  }
  // Drop the user's patches from the end until the config is valid. The last one dropped is the cause.
  for (const suspect of sample.userPatches.toReversed()) {
    patches = patches.slice(0, patches.length - suspect.documents.length);
    const without = await render(folder, sample, patches);
    if (typeof without === "string") {
      path = suspect.path;
      break;
    }
    result = without;
  }
  const kind = /"(\w+)" "v1alpha1": not registered/.exec(result.output)?.[1] ?? "";
  const since = introducedIn(kind);
  const tooOld = `has a ${kind}, which the talosctl on this machine does not know. Install talosctl ${since} or later, ideally the same version as talosVersion.`;
  if (since) return { issues: [{ path, message: tooOld }] };
  const message = `makes a config that talosctl refuses: ${reasonFor(result, sample)}. Correct it, or update talosctl if it is older than Talos.`;
  return { issues: [{ path, message }] };
}

const results = new Map<string, Promise<Validated>>();
const limit = pLimit(4);

export const validateConfig = (sample: Sample): Promise<Validated> =>
  cached(results, JSON.stringify(sample), () =>
    limit(() => PrivateFolder.during((folder) => validate(folder, sample))),
  );
