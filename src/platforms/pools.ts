/** How a node inherits its settings from its pool. */
import type { z } from "zod";
import { mapValues } from "es-toolkit/object";
import type { Patch } from "../model/inputs.ts";
import type { ValidationIssue } from "../model/issues.ts";
import type { NodeSpec, Role } from "../model/machine.ts";
import type { nodeSettings } from "../settings/node.ts";
import { loadPatches } from "../talos/patches/load.ts";
import { byName, mergeDeep } from "../util/data.ts";

interface Pool<Node> {
  role: Role;
  maxUnavailable?: number;
  patches?: Patch[];
  nodes: Record<string, Node>;
}

export interface ResolvedNode<Settings> {
  spec: NodeSpec;
  settings: Settings;
}

type Common = z.output<z.ZodObject<typeof nodeSettings>>;

/** Only a `maxUnavailable` that the user has set limits a wave. */
export const paceOf = ({
  maxUnavailable,
}: {
  maxUnavailable?: number;
}): Pick<NodeSpec, "maxUnavailable" | "maxWave"> => ({
  maxUnavailable: maxUnavailable ?? 1,
  maxWave: maxUnavailable,
});

/** Gives each node its settings. From default to pool to node, scalars override, maps merge and lists add. */
export function resolveNodes<Shared extends typeof nodeSettings, Node extends { patches?: Patch[] }>(
  platform: string,
  pools: Record<string, Pool<Node>>,
  shared: Shared,
  issues: ValidationIssue[],
): ResolvedNode<z.output<z.ZodObject<Shared>> & Omit<Node, keyof Shared>>[] {
  type Settings = z.output<z.ZodObject<Shared>> & Omit<Node, keyof Shared>;
  const defaults = mapValues(shared as Record<string, z.ZodType>, (schema) => schema.parse(undefined));
  const resolved = Object.entries(pools).flatMap(([pool, { nodes, role, maxUnavailable, ...inherited }]) => {
    const poolPath = `${platform}.pools.${pool}`;
    const poolPatches = loadPatches(inherited.patches ?? [], `${poolPath}.patches`, issues);
    return Object.entries(nodes).map(([name, own]) => {
      const path = `${poolPath}.nodes.${name}`;
      const settings = mergeDeep(mergeDeep(defaults, inherited, "add"), own, "add");
      const { labels, taints, gpu, extensions, kernelArgs, diskEncryption } = settings as Common;
      const patches = [...poolPatches, ...loadPatches(own.patches ?? [], `${path}.patches`, issues)];
      const identity = { name, path, role, pool, platform, ...paceOf({ maxUnavailable }) };
      const spec = { ...identity, labels, taints, gpu, extensions, kernelArgs, patches, diskEncryption };
      return { spec, settings: settings as Settings };
    });
  });
  return resolved.sort((a, b) => byName(a.spec, b.spec));
}
