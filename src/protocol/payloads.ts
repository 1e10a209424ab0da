/** The JSON that the actions on Talos nodes read. Deployed states hold it, so a new field must be optional. */
import { z } from "zod";

const strings = z.array(z.string());
const keyPair = z.object({ cert: z.string(), key: z.string() });
export const stringMap = z.record(z.string(), z.string());
export const taints = z.array(z.object({ key: z.string(), value: z.string().optional(), effect: z.string() }));
/** A program in JavaScript may have given a number. */
export const machineId = z.coerce.string().optional();
export const timeouts = z.object({ drainMinutes: z.number(), nodeMinutes: z.number() });

const healthCheck = z.object({
  resource: z.string(),
  namespace: z.string().optional(),
  selector: z.string().optional(),
  jsonPath: z.string(),
  in: strings.optional(),
  notIn: strings.optional(),
  minutes: z.number(),
});
export const healthChecks = z.record(z.string(), healthCheck).optional();

/** A node, and how to reach its Talos API. */
const target = z.object({
  name: z.string(),
  /** The node's own address. */
  address: z.string(),
  /** The address to connect to. */
  dial: z.string(),
  /** What to tell an operator who has no route to it. */
  routeHint: z.string().optional(),
});

/** What is missing comes from the Proxmox provider's variables. */
const proxmoxAccess = z.object({ endpoint: z.string(), apiToken: z.string(), insecure: z.boolean() }).partial();
export type ProxmoxAccess = z.output<typeof proxmoxAccess>;

const nodeTemplate = z.object({
  path: z.string(),
  role: z.enum(["controlplane", "worker"]),
  pool: z.string(),
  maxUnavailable: z.number(),
  maxWave: z.number().optional(),
  arrival: z.enum(["booted", "created", "user-data"]),
  installer: z.string(),
  schematic: z.string().optional(),
  patches: strings,
  /** Changes whenever the node's image or config should. */
  revision: z.string(),
  labels: stringMap,
  taints,
  fixed: stringMap,
  hardware: z.object({ summary: z.string(), restart: z.string(), proxmox: proxmoxAccess.optional() }).optional(),
  /** An adopted node is compared with the text of its schematic, not with the id. */
  adopted: z.object({ schematic: z.string() }).optional(),
});

/** `firstContact` is where the machine waits for its first config. */
const newMachine = target.extend({ firstContact: z.string() });

/** `machineId` is missing in the rollout's input if the machine is created after the rollout. */
const desiredNode = nodeTemplate.extend({ ...newMachine.shape, machineId });

const desiredGroup = z.object({
  template: nodeTemplate,
  max: z.number(),
  isPrivate: z.boolean(),
  /** The platform's own list. It is missing in the rollout's input, because the group is updated after the rollout. */
  members: z.array(target).optional(),
});

const clusterAccess = z.object({ cluster: z.string(), authorities: z.object({ k8s: keyPair }), apiUrls: strings });

export const kubeAccess = z.union([clusterAccess, z.object({ kubeconfig: z.string() })]);

export const talosAccess = clusterAccess.extend({ authorities: z.object({ os: keyPair, k8s: keyPair }), timeouts });

/** The bucket for backups, and the age public key that they are encrypted to. */
const backupTarget = z.object({
  endpoint: z.string(),
  region: z.string(),
  bucket: z.string(),
  prefix: z.string(),
  accessKeyId: z.string(),
  secretAccessKey: z.string(),
  recipient: z.string(),
});

const restore = z.object({ from: z.string(), overwrite: z.string().optional() });

export const desiredState = talosAccess.extend({
  talosVersion: z.string(),
  kubernetesVersion: z.string(),
  /** False with `cni: none`, where nodes are not Ready until the user has installed a CNI. */
  hasCni: z.boolean(),
  kubeSpan: z.boolean(),
  skipNodes: strings,
  baseConfigs: z.object({ controlplane: z.string(), worker: z.string() }),
  nodes: z.array(desiredNode),
  groups: z.array(desiredGroup),
  healthChecks,
  /** It differs from one edit to the next. */
  revision: z.string().optional(),
  /** Only in settle's input: the values in the configs that the user has marked as secret. */
  secretValues: strings.optional(),
  backup: backupTarget.optional(),
  /** The names of the Ubuntu machines that the nodes dial. */
  tunnelPeers: strings.optional(),
  /** Only in the rollout's input: the checksum of the snapshot that the check has found still to be restored. */
  restoring: z.string().optional(),
});

/** `former` are the control planes of the last complete `up` that are no longer desired. */
export const restoreInput = desiredState.extend({ restore, former: z.array(target) });

/** What the wipe of a restore prints. `nodes` are the names of the control planes that it has left empty, if any. */
const wiped = z.object({ checksums: strings, nodes: strings });

export const recoveryInput = restoreInput.extend({ wiped });

/** The desired state as far as it is known before any machine exists. A cloud's machine has no `target` then. */
export const declaredState = desiredState.extend({
  /** The address of each Ubuntu node in the tunnel, and empty text for the others. */
  tunnelAddresses: stringMap.optional(),
  /** With `nodeFirewall`: the ranges that the nodes admit each other from. */
  nodeRanges: strings.optional(),
  nodes: z.array(
    nodeTemplate.extend({
      name: z.string(),
      target: newMachine.optional(),
      /** It has a `target`, but lacks the patch for the tunnel. */
      isPartial: z.boolean().optional(),
      isNamedByPlatform: z.boolean().default(false),
      dataDisks: strings.optional(),
    }),
  ),
  isNewCluster: z.boolean(),
  /** The state shows that an earlier `up` has bootstrapped etcd. */
  bootstrapped: z.boolean().optional(),
  restore: restore.optional(),
  /** A digest of the setting `talosSecrets`. */
  givenSecrets: z.string().optional(),
});

/** What the check prints, and reads back in its next run. */
export const checkMemory = z.object({
  nodeRanges: strings.optional(),
  bootstrapped: z.boolean(),
  /** Each node's data disks, as of the last check that passed. */
  dataDisks: z.record(z.string(), strings),
  /** How many checks have drained a node. A new value makes the rollout run, which ends the cordon. */
  drains: z.number(),
  givenSecrets: z.string().optional(),
  /** The adopted nodes that have been found to match the stack. */
  adopted: strings.optional(),
  /** The checksum of the snapshot that this `up` is going to restore. */
  restoring: z.string().optional(),
});

/** `name` is the machine's or the group's name in the settings. A group has its pool's name in `group`. */
export const removalGuard = z.object({
  access: clusterAccess,
  name: z.string(),
  nodeName: z.string().default(""),
  machineId,
  group: z.string().optional(),
  hasEtcdGuard: z.boolean().optional(),
});

/** `targets` are all the control planes. */
export const etcdGuard = talosAccess.extend({
  name: z.string(),
  node: target,
  machineId,
  targets: z.array(target),
  backup: backupTarget.optional(),
});

export const targetList = talosAccess.extend({ targets: z.array(target) });

export const delivery = talosAccess.extend({ node: newMachine, machineId, baseConfig: z.string(), patches: strings });

export type Target = z.output<typeof target>;
export type NodeTemplate = z.output<typeof nodeTemplate>;
export type DesiredNode = z.output<typeof desiredNode> & {
  /** Only in the check: the data disks that the edit takes away. */
  removedDisks?: string[];
  /** Only in the check: `patches` lacks those that hold the machine's addresses and id. */
  isPartial?: boolean;
};
export type DesiredGroup = z.output<typeof desiredGroup>;
export type DesiredState = Omit<z.output<typeof desiredState>, "nodes"> & {
  nodes: DesiredNode[];
  /** Only in a `sync`: the nodes whose drift is put back. */
  sync?: string[];
};
export type BackupTarget = z.output<typeof backupTarget>;
export type Restore = z.output<typeof restore>;
export type RestoreInput = z.output<typeof restoreInput>;
export type RecoveryInput = z.output<typeof recoveryInput>;
export type HealthCheck = z.output<typeof healthCheck>;
export type CheckMemory = z.output<typeof checkMemory>;
/** What the rollout and settle print if they have warnings. `at` is when the action started, in milliseconds. */
export type Warnings = { at: number; warnings: string[] };
export type Timeouts = z.output<typeof timeouts>;
export type KubeAccess = z.output<typeof kubeAccess>;
export type TalosAccess = z.output<typeof talosAccess>;
