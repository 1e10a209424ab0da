/** Has talosctl render and validate configs. Throw-away secrets let it run before the cluster has any. */
import pLimit from "p-limit";
import { parse } from "yaml";
import type { ValidationIssue } from "../../model/issues.ts";
import type { Role } from "../../model/machine.ts";
import { cached, isData } from "../../util/data.ts";
import { ToolError } from "../../util/errors.ts";
import { runTool } from "../../util/exec.ts";
import { PrivateFolder } from "../../util/private-folder.ts";
import { pack, sizeIssues } from "../user-data.ts";

/** One node's config, as the patches that make it. */
export interface Sample {
  node: string;
  role: Role;
  mode: "metal" | "cloud";
  contract: string;
  userDataLimit?: number;
  generatedPatches: string[];
  userPatches: { path: string; documents: string[]; secret: boolean }[];
}

/** What a real control plane's service account key adds to the throw-away one, gzipped, at the least. */
const RSA_KEY_BYTES = 2500;

let secrets: Promise<string> | undefined;

/** The 1.6 contract has an ECDSA service account key, which is much quicker to make than an RSA one. */
export const throwAwaySecrets = (): Promise<string> =>
  (secrets ??= runTool("talosctl", ["gen", "secrets", "--talos-version", "v1.6", "--output-file", "-"]));

/** The config, or what talosctl has against it. */
async function render(folder: PrivateFolder, sample: Sample, patchCount: number): Promise<ToolError | string> {
  const patches = [
    ...sample.generatedPatches,
    ...sample.userPatches.slice(0, patchCount).flatMap((patch) => patch.documents),
  ];
  const patchFlag = sample.role === "worker" ? "--config-patch-worker" : "--config-patch-control-plane";
  const flags = [
    ...["--with-secrets", folder.write(await throwAwaySecrets()), "--talos-version", sample.contract],
    ...["--output-types", sample.role, "--output", "-", "--with-docs=false", "--with-examples=false"],
    ...patches.flatMap((patch) => [patchFlag, `@${folder.write(patch)}`]),
  ];
  try {
    const config = await runTool("talosctl", ["gen", "config", "check", "https://192.0.2.1:6443", ...flags]);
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

/** Talos' reason, without the values of unknown keys or of a secret patch. */
function reasonFor(error: ToolError, secretDocuments: string[]): string {
  const unknown = error.output.split("unknown keys found during decoding:\n")[1];
  if (unknown)
    return `it does not know ${leaves(parseQuietly(unknown))
      .map(([path]) => path)
      .join(", ")}`;
  const values = secretDocuments
    .flatMap((document) => leaves(parseQuietly(document)))
    .map(([, value]) => String(value));
  const hidden = values
    .filter((value) => value.length > 3)
    .reduce((text, value) => text.replaceAll(value, "[secret]"), error.output);
  return new ToolError(hidden.replace(/generating PKI and tokens|\d+ errors? occurred:|\* v1alpha1.Config:|\t\* /g, ""))
    .message;
}

async function issuesOf(folder: PrivateFolder, sample: Sample): Promise<ValidationIssue[]> {
  let count = sample.userPatches.length;
  const whole = await render(folder, sample, count);
  if (typeof whole === "string") {
    const bytes = pack(whole).length + (sample.role === "controlplane" ? RSA_KEY_BYTES : 0);
    return sizeIssues(sample.node, bytes, sample.userDataLimit);
  }
  let error = whole;
  // The patch to blame is the last one without which the config is valid.
  while (count > 0) {
    const earlier = await render(folder, sample, count - 1);
    if (typeof earlier === "string") break;
    error = earlier;
    count--;
  }
  const secretDocuments = sample.userPatches.flatMap((patch) => (patch.secret ? patch.documents : []));
  const reason = reasonFor(error, secretDocuments);
  const path = sample.userPatches[count - 1]?.path ?? sample.node;
  return [
    {
      path,
      message: `makes a config that talosctl refuses: ${reason}. Correct it, or update talosctl if it is older than Talos.`,
    },
  ];
}

const verdicts = new Map<string, Promise<ValidationIssue[]>>();

export async function validateConfigs(candidates: Sample[]): Promise<ValidationIssue[]> {
  const verdictOn = (sample: Sample): Promise<ValidationIssue[]> =>
    cached(verdicts, JSON.stringify(sample), () => PrivateFolder.during((folder) => issuesOf(folder, sample)));
  return (await pLimit(4).map(candidates, verdictOn)).flat();
}
