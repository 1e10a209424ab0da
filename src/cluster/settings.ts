import type { z } from "zod";
import { argoCdSchema } from "../addons/argocd.ts";
import { ciliumSchema } from "../addons/cilium/settings.ts";
import { nvidiaSchema } from "../addons/nvidia.ts";
import { platformSettings } from "../platforms/index.ts";
import { strictObject } from "../settings/check.ts";
import { rolloutSettings, talosSettings } from "../settings/talos.ts";
import { dnsName, flag, input, text } from "../settings/values.ts";
import { ubuntuSchema } from "../ubuntu/settings.ts";

const commonSettings = {
  ...rolloutSettings,
  /** Makes `pulumi destroy` fail before it deletes anything. Nodes can still be removed. */
  protect: flag.default(false),
  /** Ubuntu machines to join over SSH. */
  ubuntu: ubuntuSchema.prefault({}),
  /** NVIDIA's device plugin and the RuntimeClass `nvidia`, installed once any node has `gpu: true`. */
  nvidia: nvidiaSchema,
};

/** The whole stack file, which is also the arguments of `Cluster`. */
export const clusterSchema = strictObject({
  ...talosSettings,
  ...platformSettings,
  /** Cilium, its address pools and its gateways, with `cni: cilium`. */
  cilium: ciliumSchema.optional(),
  /** Argo CD, with a root Application that syncs a folder of your repository. */
  argocd: argoCdSchema.optional(),
  /** The storage class that is the default, or `none`. By default the first of Hetzner's, AWS's and Proxmox's. */
  defaultStorageClass: dnsName.optional(),
  ...commonSettings,
  /**
   * The kubeconfig of a Talos cluster that was built elsewhere. The stack then only joins `ubuntu` machines to it, and
   * takes no setting but that, `nvidia`, `protect`, `skipNodes` and `timeouts`.
   */
  existingKubeconfig: input(text).optional(),
});

export const joinSchema = strictObject({
  /** The kubeconfig of the Talos cluster to join. */
  existingKubeconfig: input(text),
  ...commonSettings,
});

export type ClusterSettings = z.output<typeof clusterSchema>;
export type JoinSettings = z.output<typeof joinSchema>;
