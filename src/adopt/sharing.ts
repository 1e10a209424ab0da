/** Decides in which patch each change goes, and which patches are secret. */
import { isDeepStrictEqual } from "node:util";
import { differenceWith, intersectionWith } from "es-toolkit/array";
import type { Role } from "../model/machine.ts";
import { hasUrlCredential } from "../util/url-credentials.ts";
import { type Change, fieldOf } from "./differences.ts";
import { POOL_NAMES } from "./settings.ts";

export interface Patch {
  /** The key of its list in the stack's config. */
  key: string[];
  /** Its file's name, without the extension. */
  name: string;
  changes: Change[];
}

/** What depends on the machine, its network or its image. A new node on another platform must not get it. */
const OF_MACHINE = [
  /^machine\.(network|install|disks|systemDiskEncryption|kernel|udev|sysfs|certSANs|nodeLabels|nodeAnnotations)\b/,
  /^machine\.kubelet\.(nodeIP|registerWithFQDN|extraArgs\.(node-ip|cloud-provider|provider-id))/,
  /^cluster\.(etcd\.(advertised|listen)Subnets|externalCloudProvider)/,
  /^(?!Registry|TrustedRoots|TimeSync|Environment|KmsgLog|EventSink|OOM)[A-Z]/,
];

const isPortable = (change: Change): boolean => !OF_MACHINE.some((pattern) => pattern.test(fieldOf(change)));

/** Free text, in which no key's name shows a secret. */
const FREE_TEXT =
  /^(machine\.(files|env|pods|kubelet\.credentialProviderConfig)|cluster\.(\w+\.env|inlineManifests|extraManifestHeaders)|(ExtensionService|Environment|SideroLink|RegistryAuth)Config)\b/;
const SECRET_KEY =
  /"(auth|key|[^"]*(password|passphrase|(private|preshared|api|access)[-_]?Key|token|secret))"[:,\]]|PRIVATE KEY|[?&]\w*(token|key|sig)=/i;

export function isSecret(change: Change): boolean {
  const text = JSON.stringify([change.path, change.value]);
  return (
    change.value !== undefined && (FREE_TEXT.test(fieldOf(change)) || SECRET_KEY.test(text) || hasUrlCredential(text))
  );
}

interface NodeChanges {
  name: string;
  role: Role;
  changes: Change[];
}

/** Each change goes to the widest list whose nodes all have it: the cluster's, the role's, the pool's or the node's. */
export function sharePatches(nodes: NodeChanges[]): Patch[] {
  const left = new Map(nodes.map((node) => [node, node.changes]));
  function take(
    name: string,
    key: string[],
    among: NodeChanges[],
    mayShare: (change: Change) => boolean = () => true,
  ): Patch[] {
    const [first = [], ...others] = among.map((node) => left.get(node) ?? []);
    const changes = others.reduce(
      (common, more) => intersectionWith(common, more, isDeepStrictEqual),
      first.filter(mayShare),
    );
    for (const node of among) left.set(node, differenceWith(left.get(node) ?? [], changes, isDeepStrictEqual));
    return changes.length > 0 ? [{ name, key, changes }] : [];
  }
  const roles = Map.groupBy(nodes, ({ role }) => role);
  // Without a worker, nothing shows that a change would suit one.
  const ofCluster = roles.size > 1 ? take("all", ["patches"], nodes, isPortable) : [];
  const ofRoles = [...roles].flatMap(([role, members]) => {
    const pool = ["metal", "pools", POOL_NAMES[role]];
    return [
      ...take(role, [role === "worker" ? "workerPatches" : "controlPlanePatches"], members, isPortable),
      ...(members.length > 1 ? take(`pool-${POOL_NAMES[role]}`, [...pool, "patches"], members) : []),
      ...members.flatMap((node) => take(`node-${node.name}`, [...pool, "nodes", node.name, "patches"], [node])),
    ];
  });
  return [...ofCluster, ...ofRoles];
}
