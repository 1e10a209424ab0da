import { stringify } from "yaml";
import type { KeyPair } from "../model/access.ts";

/** The cluster's secrets, in the Talos provider's format. */
export interface MachineSecrets {
  cluster: { id: string; secret: string };
  secrets: { bootstrapToken: string; secretboxEncryptionSecret: string };
  trustdinfo: { token: string };
  certs: { etcd: KeyPair; k8s: KeyPair; k8sAggregator: KeyPair; os: KeyPair; k8sServiceaccount: { key: string } };
}

/** The same secrets as `talosctl gen secrets` writes them. */
export function secretsFile({ cluster, secrets, trustdinfo, certs }: MachineSecrets): string {
  const pair = ({ cert, key }: KeyPair): { crt: string; key: string } => ({ crt: cert, key });
  const file = {
    cluster: { id: cluster.id, secret: cluster.secret },
    secrets: { bootstraptoken: secrets.bootstrapToken, secretboxencryptionsecret: secrets.secretboxEncryptionSecret },
    trustdinfo: { token: trustdinfo.token },
    certs: {
      etcd: pair(certs.etcd),
      k8s: pair(certs.k8s),
      k8saggregator: pair(certs.k8sAggregator),
      k8sserviceaccount: { key: certs.k8sServiceaccount.key },
      os: pair(certs.os),
    },
  };
  return stringify(file, { indent: 4, lineWidth: 0 });
}
