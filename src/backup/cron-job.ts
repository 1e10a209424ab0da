/** The Kubernetes objects that take the scheduled snapshots, with Sidero Labs' talos-backup. */
import type { BackupTarget } from "../protocol/payloads.ts";
import { BACKUP_NAMESPACE, BACKUP_ROLE } from "../talos/patches/generated.ts";

/** The last tagged release cannot compress. */
const IMAGE = "ghcr.io/siderolabs/talos-backup:v0.1.0-beta.3-3-g38dad7c";

export const SERVICE_ACCOUNT_CRD = "serviceaccounts.talos.dev";

/** Talos keeps a short-lived talosconfig in a Secret of this account's name. */
export const SERVICE_ACCOUNT = {
  apiVersion: "talos.dev/v1alpha1",
  kind: "ServiceAccount",
  metadata: { name: "talos-api", namespace: BACKUP_NAMESPACE },
  spec: { roles: [BACKUP_ROLE] },
};

/** Of the CronJob, and of the Secret that holds its environment. */
export const METADATA = { name: "talos-backup", namespace: BACKUP_NAMESPACE };

export const environmentOf = (target: BackupTarget, cluster: string): Record<string, string> => ({
  BUCKET: target.bucket,
  CUSTOM_S3_ENDPOINT: target.endpoint,
  AWS_REGION: target.region,
  AWS_ACCESS_KEY_ID: target.accessKeyId,
  AWS_SECRET_ACCESS_KEY: target.secretAccessKey,
  CLUSTER_NAME: cluster,
  S3_PREFIX: target.prefix,
  ENABLE_COMPRESSION: "true",
  // The variable's name differs between builds.
  AGE_X25519_PUBLIC_KEY: target.recipient,
  AGE_RECIPIENT_PUBLIC_KEY: target.recipient,
});

const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";

const POD = {
  restartPolicy: "Never",
  automountServiceAccountToken: false,
  // The snapshot is not yet encrypted in the pod's folder, so it stays on machines that hold etcd anyway.
  nodeSelector: { [CONTROL_PLANE]: "" },
  tolerations: [{ operator: "Exists", effect: "NoSchedule" }],
  securityContext: {
    runAsNonRoot: true,
    runAsUser: 1000,
    runAsGroup: 1000,
    seccompProfile: { type: "RuntimeDefault" },
  },
  containers: [
    {
      name: "talos-backup",
      image: IMAGE,
      command: ["/talos-backup"],
      workingDir: "/tmp",
      envFrom: [{ secretRef: { name: METADATA.name } }],
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
      volumeMounts: [
        { name: "work", mountPath: "/tmp" },
        { name: "talos-api", mountPath: "/var/run/secrets/talos.dev", readOnly: true },
      ],
    },
  ],
  volumes: [
    { name: "work", emptyDir: {} },
    { name: "talos-api", secret: { secretName: SERVICE_ACCOUNT.metadata.name } },
  ],
};

const JOB = {
  backoffLimit: 2,
  // A job that hangs would hold back all later ones.
  activeDeadlineSeconds: 1800,
  template: { spec: POD },
};

export const CRON_JOB = { timeZone: "Etc/UTC", concurrencyPolicy: "Forbid", jobTemplate: { spec: JOB } };
