/** The JSON that the actions on Ubuntu machines read, and that `ubuntu-prepare` prints. */
import { z } from "zod";
import { healthChecks, kubeAccess, stringMap, taints, timeouts } from "./payloads.ts";

const sshHost = z.object({
  host: z.string(),
  port: z.number(),
  user: z.string(),
  privateKey: z.string().optional(),
  hostKey: z.string().optional(),
});

const login = sshHost.extend({ proxy: sshHost.optional() });

export const ubuntuInput = z.object({ name: z.string(), access: kubeAccess, timeouts, login, healthChecks });

export const prepareInput = ubuntuInput.extend({
  kubernetesVersion: z.string().optional(),
  apiServers: z.array(z.string()).optional(),
  mayNeedReboot: z.boolean(),
});

/** `isCreated`: the stack has created the machine, so it may still be booting, and its host key is not known. */
export const contactInput = prepareInput
  .omit({ mayNeedReboot: true })
  .extend({ isCreated: z.boolean(), usesTunnel: z.boolean() });

/** `values` are those of the script `tunnel`. */
export const tunnelInput = ubuntuInput.extend({ values: stringMap, apiServers: z.array(z.string()), port: z.number() });

/** What `ubuntu-contact` prints for a machine that is new. `at` is the time, in milliseconds. */
export type Contact = { hostKey?: string; at?: number };

/** What the join needs to know about the cluster. */
export const joinFacts = z.object({
  kubernetesVersion: z.string(),
  apiServers: z.array(z.string()),
  caCertificate: z.string(),
  clusterDns: z.string(),
  clusterDomain: z.string(),
  /** Empty if the machine is a live node already. It is valid only while `ubuntu-admit` runs. */
  token: z.string(),
  /** Differs from run to run, so that the node is uncordoned after each. */
  run: z.string(),
  /**
   * The join also trusts the newest Kubernetes minor's signing key. Older states lack this field. Their script then
   * keeps its text, because any change of the text would run the join again on a live node.
   */
  newestKey: z.literal(true).optional(),
});

/** `restore` identifies the snapshot that the cluster has been restored from. */
export const admitInput = ubuntuInput.extend({
  facts: joinFacts,
  labels: stringMap,
  taints,
  restore: z.string().optional(),
  maxUnavailable: z.number().optional(),
});

export type SshHost = z.output<typeof sshHost>;
export type Login = z.output<typeof login>;
export type JoinFacts = z.output<typeof joinFacts>;
