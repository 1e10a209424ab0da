/** pulumi-kubernetes 4, after its provider.go and helm_release.go. No chart is rendered. */
import { parse } from "yaml";
import { at, type Data, Refusal, refuse, remembered } from "../data.ts";
import { reachKubernetes } from "../world/access.ts";
import { type Cluster, GATEWAY_CRDS, objectKey } from "../world/cluster.ts";
import type { World } from "../world/world.ts";
import { changedPaths, type Context, type ProviderModel, type ResourceModel, UNKNOWN } from "./model.ts";

const IDENTITY = ["metadata.name", "metadata.namespace"];

const releaseKey = (inputs: Data): string => `Release/${at(inputs, "namespace")}/${at(inputs, "name")}`;

export function kubernetesProvider(world: World): ProviderModel {
  const clusterOf = ({ config }: Context): Cluster =>
    config.unreachable
      ? refuse(`configured Kubernetes cluster is unreachable: ${at(config, "unreachable")}`)
      : reachKubernetes(world, at(config, "kubeconfig") ?? "");
  const skips = ({ config }: Context): boolean =>
    Boolean(config.unreachable) && config.skipUpdateUnreachable === "true";

  /** `admit` throws if the cluster would not take the object. */
  const objectResource = (
    keyOf: (inputs: Data) => string,
    replacedBy: string[],
    admit: (inputs: Data, cluster: Cluster) => void,
    upserts = false,
  ): ResourceModel => {
    const write = (inputs: Data, context: Context): void => {
      const cluster = clusterOf(context);
      world.tick();
      const namespace = at(inputs, "metadata.namespace") ?? at(inputs, "namespace") ?? "default";
      const exists =
        ["default", "kube-system"].includes(namespace) ||
        inputs.createNamespace ||
        cluster.objects.has(`Namespace//${namespace}`);
      if (!exists) refuse(`namespaces "${namespace}" not found`);
      admit(inputs, cluster);
      cluster.objects.set(keyOf(inputs), inputs);
    };
    return {
      replacedBy,
      deleteFirst: true,
      check: (inputs, olds, context) => (skips(context) ? olds : inputs),
      create: (inputs, context) => {
        if (!upserts && clusterOf(context).objects.has(keyOf(inputs))) refuse(`${keyOf(inputs)} already exists`);
        write(inputs, context);
        return { id: keyOf(inputs).replace(/^\w+\//, "") };
      },
      update: (_id, _state, inputs, context) => write(inputs, context),
      read: (_id, state, _inputs, context) => {
        if (context.config.unreachable && context.config.deleteUnreachable === "true") return "gone";
        return skips(context) || clusterOf(context).objects.has(keyOf(state)) ? undefined : "gone";
      },
      delete: (_id, state, context) => clusterOf(context).objects.delete(keyOf(state)),
    };
  };

  const releaseObjects = objectResource(
    releaseKey,
    ["name", "namespace"],
    (inputs, cluster) => {
      if (at(inputs, "values.gatewayAPI.enabled") && !cluster.objects.has(GATEWAY_CRDS))
        refuse('no matches for kind "GatewayClass"');
      // Helm waits for the release's pods, and only those on the host's network start without a CNI.
      // It always waits for a hook, such as Argo CD's job.
      const waits = !inputs.skipAwait || inputs.name === "argo-cd";
      if (!/^cilium$|cloud-controller-manager$/.test(String(inputs.name)) && !cluster.hasCni && waits)
        refuse("context deadline exceeded: the release's pods have no network");
    },
    true,
  );

  /** The last revision of each release that Helm has finished. */
  const revisions = new Map<string, Map<string, number>>();
  const revisionsOf = ({ ca }: Cluster): Map<string, number> =>
    remembered(revisions, ca, () => new Map<string, number>());

  /** Helm notes a pending revision in a Secret, applies the objects and waits. Only then is the revision finished. */
  async function runHelm<T>(verb: "install" | "upgrade", inputs: Data, context: Context, apply: () => T): Promise<T> {
    const cluster = clusterOf(context);
    const [name = "", namespace] = [at(inputs, "name"), at(inputs, "namespace")];
    const last = revisionsOf(cluster).get(releaseKey(inputs)) ?? 0;
    const labels = { owner: "helm", name, status: `pending-${verb}` };
    const pending = {
      kind: "Secret",
      metadata: { namespace, name: `sh.helm.release.v1.${name}.v${last + 1}`, labels },
    };
    const isPending = cluster.objects.has(objectKey(pending));
    if (verb === "install" && (isPending || last > 0)) refuse("cannot re-use a name that is still in use");
    if (isPending) refuse("another operation (install/upgrade/rollback) is in progress");
    const applied = apply();
    cluster.objects.set(objectKey(pending), pending);
    await world.troubles.duringHelmWait?.(name);
    cluster.objects.delete(objectKey(pending));
    revisionsOf(cluster).set(releaseKey(inputs), last + 1);
    return applied;
  }

  const release: ResourceModel = {
    ...releaseObjects,
    create: async (inputs, context) =>
      runHelm("install", inputs, context, () => releaseObjects.create(inputs, context)),
    update: async (id, state, inputs, context) =>
      runHelm("upgrade", inputs, context, () => releaseObjects.update?.(id, state, inputs, context)),
    delete: (id, state, context) => {
      revisionsOf(clusterOf(context)).delete(releaseKey(state));
      return releaseObjects.delete?.(id, state, context);
    },
  };

  return {
    name: "kubernetes",
    version: "4.34.2",
    resources: {
      "kubernetes:helm.sh/v3:Release": release,
      "kubernetes:node.k8s.io/v1:RuntimeClass": objectResource(objectKey, [...IDENTITY, "handler"], () => {}),
      ...Object.fromEntries(
        ["core/v1:Namespace", "core/v1:Service", "apps/v1:Deployment", "batch/v1:CronJob"].map((type) => [
          `kubernetes:${type}`,
          objectResource(objectKey, IDENTITY, () => {}),
        ]),
      ),
      "kubernetes:core/v1:NamespacePatch": objectResource(objectKey, IDENTITY, () => {}, true),
      "kubernetes:core/v1:Secret": objectResource(objectKey, [...IDENTITY, "stringData", "data"], () => {}),
    },
    otherResources: (type) => {
      const [, group = "", kind, isPatch] = /^kubernetes:([\w.-]+)\/\w+:(\w+?)(Patch)?$/.exec(type) ?? [];
      const admit = (_: Data, cluster: Cluster): void =>
        void (cluster.serves(group, kind ?? "") || refuse(`no matches for kind "${kind}"`));
      return kind ? objectResource(objectKey, IDENTITY, admit, Boolean(isPatch)) : undefined;
    },
    // Whether the cluster is reachable is decided once, when the provider starts.
    configure: (config) => {
      try {
        reachKubernetes(world, at(config, "kubeconfig") ?? "");
        return config;
      } catch (error) {
        if (error instanceof Refusal) return { ...config, unreachable: error.message };
        throw error;
      }
    },
    replacedBy: (olds, news) => {
      if (olds.clusterIdentifier) return ["clusterIdentifier"];
      const serverOf = ({ kubeconfig }: Data): unknown => at(parse(String(kubeconfig)), "clusters");
      return news.kubeconfig === UNKNOWN || changedPaths(serverOf(olds), serverOf(news)).length > 0
        ? ["kubeconfig"]
        : [];
    },
  };
}
