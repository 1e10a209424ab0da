/**
 * The schema of a whole cluster. Every schema in it must accept its own output and return it unchanged, because
 * `Cluster` passes parsed settings to child components, which are public and so parse their arguments again.
 */
import type { z } from "zod";
import { chartsSchema, manifestsSchema } from "../addons/charts.ts";
import { ADD_ONS, addOnSettings } from "../addons/index.ts";
import { PLATFORMS, platformSettings } from "../platforms/index.ts";
import { strictObject } from "../settings/check.ts";
import { rolloutSettings, talosSettings } from "../settings/talos.ts";
import { dnsName, flag, input, text } from "../settings/values.ts";
import { ubuntuSchema } from "../ubuntu/settings.ts";

const commonSettings = {
  ...rolloutSettings,
  /** Makes `pulumi destroy` fail before it deletes anything. `pulumi up` can still remove nodes. */
  protect: flag.default(false),
  /** Ubuntu machines that join the cluster as workers. The stack sets them up over SSH. */
  ubuntu: ubuntuSchema.prefault({}),
};

/** The whole stack file, which is also the arguments of `Cluster`. */
export const clusterSchema = strictObject({
  ...talosSettings,
  ...platformSettings,
  ...addOnSettings,
  /** Helm charts to install, keyed by the release's name. */
  charts: chartsSchema.optional(),
  /** Groups of Kubernetes objects to apply, keyed by a name that you choose. */
  manifests: manifestsSchema.optional(),
  /**
   * The cluster's default storage class: one of the classes of the stack's CSI drivers, or `none`. The default is the
   * first class that exists, in the order Hetzner, AWS, Proxmox.
   */
  defaultStorageClass: dnsName.optional(),
  ...commonSettings,
  /**
   * The content of a kubeconfig for a Talos cluster that was built elsewhere. With it, the stack builds no cluster and
   * only joins Ubuntu machines to that one. The only other settings allowed are `ubuntu`, `nvidia`, `protect`,
   * `skipNodes` and `timeouts`.
   */
  existingKubeconfig: input(text).optional(),
});

export const joinSchema = strictObject({
  /** The kubeconfig of the Talos cluster to join. */
  existingKubeconfig: input(text),
  ...commonSettings,
  /**
   * NVIDIA's device plugin and the RuntimeClass `nvidia`. They are installed when at least one node has `gpu: true`.
   */
  nvidia: addOnSettings.nvidia,
});

const sections = { ...PLATFORMS, ...ADD_ONS, ubuntu: { strayNamespaces: ["ubuntu"] } };

/** Stack config namespaces that have no effect, each with the setting that the user probably means. */
export const STRAY_NAMESPACES = new Map(
  Object.entries(sections).flatMap(([key, { strayNamespaces }]) => strayNamespaces.map((stray) => [stray, key])),
);

export type ClusterSettings = z.output<typeof clusterSchema>;
export type JoinSettings = z.output<typeof joinSchema>;
