/** What a patch must do to turn a generated config into a running one. Talos merges maps and appends to lists. */
import { isDeepStrictEqual } from "node:util";
import { difference, union } from "es-toolkit/array";
import { omit, pick } from "es-toolkit/object";
import { explicitSans, isOurMetadata, SAN_FIELDS } from "../talos/adopted.ts";
import type { MachineConfig } from "../talos/config-change.ts";
import { configText } from "../talos/network.ts";
import { type Data, isData, mergeDeep } from "../util/data.ts";

export interface Change {
  /** The `apiVersion`, `kind` and `name` of a further document. It is missing for the main one. */
  document?: Data;
  path: string[];
  /** The present value is deleted first. */
  deletes?: boolean;
  value?: unknown;
}

const DELETE = { $patch: "delete" };
const HEADER = ["apiVersion", "kind", "name"];

/** Talos replaces this map as a whole. */
const AUDIT_POLICY = "cluster.apiServer.auditPolicy";
const INTERFACES = "machine.network.interfaces";

const nested = (path: string[], value: unknown): Data =>
  path.reduceRight((inner, key) => ({ [key]: inner }), value) as Data;

const merged = (parts: Data[]): Data => parts.reduce((all, part) => mergeDeep(all, part), {});

/** Talos merges an interface into the one with the same name or selector. Undefined if that is not enough. */
function additionsToInterfaces(generated: Data[], running: Data[]): Data[] | undefined {
  const changes = running.map((link, at) => compare(generated[at] ?? {}, link, []));
  const isExtended = (link: Data, at: number): boolean =>
    changes[at]?.every(
      ({ path: [key = ""], deletes }) => !deletes && !(key in link && /^(interface|deviceSelector)$/.test(key)),
    ) === true;
  if (!generated.every(isExtended)) return undefined;
  return running.flatMap((link, at): Data[] => {
    const added = (changes[at] ?? []).map(({ path, value }) => nested(path, value));
    return added.length === 0 ? [] : [merged([pick(link, ["interface", "deviceSelector"]), ...added])];
  });
}

function compare(generated: unknown, running: unknown, path: string[]): Change[] {
  if (isDeepStrictEqual(generated, running) || (running ?? generated ?? null) === null) return [];
  const field = path.join(".");
  // Deleting a map as a whole would hide which of its keys a setting decides.
  const isMap = field !== AUDIT_POLICY && isData(generated ?? {}) && isData(running ?? {});
  const keys = isMap ? union(Object.keys(generated ?? {}), Object.keys(running ?? {})) : [];
  if (keys.length > 0 && (isData(running) || path.length <= 2))
    return keys.flatMap((key) =>
      compare((generated as Data | undefined)?.[key], (running as Data | undefined)?.[key], [...path, key]),
    );
  if (running === undefined || running === null) return [{ path, deletes: true }];
  if (!Array.isArray(generated) || !Array.isArray(running)) {
    // In a patch, 0 and "" may count as a key that is not set.
    return [{ path, value: running, ...(generated && (running === 0 || running === "") ? { deletes: true } : {}) }];
  }
  const isPrefix = isDeepStrictEqual(generated, running.slice(0, generated.length));
  const added =
    field === INTERFACES
      ? additionsToInterfaces(generated as Data[], running as Data[])
      : isPrefix && running.slice(generated.length);
  return [added ? { path, value: added } : { path, deletes: true, value: running }];
}

export function changesBetween(generated: MachineConfig, running: MachineConfig): Change[] {
  const ofMain = compare(generated.main, running.main, []).flatMap((change) => {
    const field = change.path.join(".");
    if (!SAN_FIELDS.includes(field)) return isOurMetadata(field) ? [] : change;
    return { path: change.path, value: difference(explicitSans(running, field), explicitSans(generated, field)) };
  });
  const ids = union(Object.keys(generated.documents), Object.keys(running.documents));
  const ofDocuments = ids.flatMap((id): Change[] => {
    const [before, after] = [generated.documents[id], running.documents[id]];
    if (isDeepStrictEqual(before, after)) return [];
    return [
      {
        document: pick(after ?? before ?? {}, HEADER),
        path: [],
        deletes: before && true,
        value: after && omit(after, HEADER),
      },
    ];
  });
  return [...ofMain, ...ofDocuments];
}

/** The patch's documents: first those that delete, then those that set. */
export function documentsOf(changes: Change[]): Data[] {
  const stage = (wanted: Change[], valueOf: (change: Change) => unknown): Data[] => {
    const ofMain = wanted.filter(({ document }) => !document).map((change) => nested(change.path, valueOf(change)));
    const others = wanted
      .filter(({ document }) => document)
      .map((change) => ({ ...change.document, ...(valueOf(change) as Data) }));
    return [...(ofMain.length > 0 ? [merged(ofMain)] : []), ...others];
  };
  return [
    ...stage(
      changes.filter(({ deletes }) => deletes),
      () => ({ ...DELETE }),
    ),
    ...stage(
      changes.filter(({ value }) => value !== undefined),
      ({ value }) => value,
    ),
  ];
}

export const patchText = (changes: Change[]): string => configText(documentsOf(changes));

export const fieldOf = ({ document, path }: Change): string =>
  document ? [document.kind, document.name].join(" ").trim() : path.join(".");
