/** Reads and checks the user's charts and manifests. */
import { existsSync, statSync } from "node:fs";
import { parseAllDocuments } from "yaml";
import type { ValidationIssue } from "../model/issues.ts";
import type { KubernetesObject } from "../model/object.ts";
import { type Data, isData, mergeDeep, valueAt } from "../util/data.ts";
import { duplicates } from "../util/duplicates.ts";
import { readText } from "../util/text.ts";
import { yamlProblem } from "../util/yaml-problems.ts";
import { type Charts, installOrder, type Manifests } from "./charts.ts";

export interface Workloads {
  /** The names of the charts and manifests, each after those that it waits for. */
  order: string[];
  /** The objects of each manifest, without its Namespaces. */
  objects: Map<string, KubernetesObject[]>;
  /** The namespaces that the charts use or the manifests declare, each with its metadata. */
  namespaces: Map<string, Data>;
  /** The content of the charts' `valuesFile`s. */
  values: Data[];
}

const MAX_BYTES = 5_000_000;

/** Helm and kubectl read YAML 1.1, in which `yes` is true and `0644` is octal. Neither makes a date of a value. */
const AS_HELM = {
  version: "1.1",
  customTags: (tags: { tag?: string }[]) => tags.filter(({ tag }) => !tag?.endsWith(":timestamp")),
} as const;

/** The documents of a YAML file. An error quotes none of its text, which may be secret. */
export function readDocuments(file: string, path: string, issues: ValidationIssue[]): unknown[] {
  const refuse = (problem: string): [] => (
    issues.push({ path, message: `names ${JSON.stringify(file)}, which ${problem}` }),
    []
  );
  const stats = existsSync(file) ? statSync(file) : undefined;
  if (!stats?.isFile()) return refuse("is not a file. Give a path from the project's folder.");
  if (stats.size > MAX_BYTES) return refuse("is over 5 MB. Split it, or use urls.");
  const text = readText(file)
    ?.replace(/\r\n?/g, "\n")
    .replace(/^\uFEFF/gm, "");
  if (text === undefined) return refuse("is not UTF-8 text. Save it as UTF-8.");
  const documents = [...parseAllDocuments(text, AS_HELM as object)];
  const problem = yamlProblem(text, documents);
  if (problem) return refuse(problem);
  try {
    const contents = documents.map((document) => document.toJS() as unknown).filter((content) => content !== null);
    return contents.some((content) => valueAt(content, ["sops", "mac"]))
      ? refuse("is encrypted with SOPS. Put its secret values in the stack file with `pulumi config set --secret`.")
      : contents;
  } catch {
    return refuse(
      "has YAML aliases that lack an anchor or expand without bound. Replace the aliases with their values.",
    );
  }
}

export function readValues(file: string | undefined, path: string, issues: ValidationIssue[]): Data {
  const [values = {}, ...more] = file ? readDocuments(file, path, issues) : [];
  if (isData(values) && more.length === 0) return values;
  issues.push({
    path,
    message: `names ${JSON.stringify(file)}, which is not one map. Use a single YAML document, and write Helm values as key: value.`,
  });
  return {};
}

/** An object stays the same one under another version of its API, and in another manifest. */
export function identityOf({ apiVersion, kind, metadata }: KubernetesObject): string {
  const group = apiVersion.split("/").slice(0, -1);
  return [
    [kind, ...group].join("."),
    ...(metadata.namespace && metadata.namespace !== "default" ? [metadata.namespace] : []),
    metadata.name,
  ].join("/");
}

function objectsIn(
  content: unknown,
  path: string,
  issues: ValidationIssue[],
): { path: string; object: KubernetesObject }[] {
  if (isData(content) && content.kind === "List" && Array.isArray(content.items))
    return content.items.flatMap((item) => objectsIn(item, path, issues));
  const lacking = ["apiVersion", "kind", "metadata.name"].filter((key) => {
    const value = valueAt(content, key.split("."));
    return typeof value !== "string" || !/^\S+$/.test(value);
  });
  if (lacking.length === 0) return [{ path, object: content as KubernetesObject }];
  issues.push({
    path,
    message: `has an object without ${lacking.join(" and ")}, or with a space in the value. Give every object apiVersion, kind and metadata.name.`,
  });
  return [];
}

/** A file that a failed export has left empty would otherwise delete its objects. */
function objectsInFile(file: string, path: string, issues: ValidationIssue[]): ReturnType<typeof objectsIn> {
  const earlier = issues.length;
  const documents = readDocuments(file, path, issues);
  if (documents.length === 0 && issues.length === earlier)
    issues.push({
      path,
      message: `names ${JSON.stringify(file)}, which has no object. Restore it, or take it off the list.`,
    });
  return documents.flatMap((content) => objectsIn(content, path, issues));
}

/** Kubernetes makes these, and Talos exempts kube-system from Pod Security. */
const BUILT_IN = /^(default|kube-(system|public|node-lease))$/;
const PRIVILEGED = Object.fromEntries(
  ["enforce", "audit", "warn"].map((mode) => [`pod-security.kubernetes.io/${mode}`, "privileged"]),
);

export const namespaceFor = (name: string, privileged: boolean): Data | undefined =>
  privileged ? { name, labels: PRIVILEGED } : BUILT_IN.test(name) ? undefined : { name };

export function planWorkloads(charts: Charts, manifests: Manifests, issues: ValidationIssue[]): Workloads {
  const all = Object.entries(manifests).flatMap(([name, { objects, files, urls }]) => {
    const path = `manifests.${name}`;
    if (objects.length + files.length + urls.length === 0)
      issues.push({ path, message: "is empty. Give it objects, files or urls.", missing: true });
    return [
      ...objects.flatMap((content, at) => objectsIn(content, `${path}.objects[${at}]`, issues)),
      ...files.flatMap((file, at) => objectsInFile(file, `${path}.files[${at}]`, issues)),
    ].map((found) => ({ ...found, name }));
  });
  for (const [{ path, object }, first] of duplicates(all, ({ object }) => identityOf(object)))
    issues.push({ path, message: `has ${identityOf(object)}, as does ${first.path}. Remove one of the two objects.` });

  const isNamespace = ({ object }: (typeof all)[number]): boolean =>
    object.apiVersion === "v1" && object.kind === "Namespace";
  const namespaces = new Map<string, Data>(
    all.filter(isNamespace).map(({ object }) => [object.metadata.name, object.metadata]),
  );
  const values = Object.entries(charts).map(([name, { valuesFile }]) =>
    readValues(valuesFile, `charts.${name}.valuesFile`, issues),
  );
  for (const [name, { namespace = name, privileged }] of Object.entries(charts)) {
    const own = namespaceFor(namespace, privileged);
    if (own) namespaces.set(namespace, mergeDeep(own, namespaces.get(namespace) ?? {}));
  }
  const byManifest = Map.groupBy(
    all.filter((found) => !isNamespace(found)),
    ({ name }) => name,
  );
  const objects = new Map([...byManifest].map(([name, found]) => [name, found.map(({ object }) => object)]));
  return { order: installOrder(charts, manifests, issues), objects, namespaces, values };
}
