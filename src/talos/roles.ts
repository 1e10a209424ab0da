/** What the holder of a certificate may do. Talos has these roles built in, and Kubernetes needs RBAC objects for two. */

export type AccessRole = "reader" | "operator" | "admin";

export const talosGroup = (role: AccessRole): string => `os:${role}`;

export const kubernetesGroup = (role: AccessRole): string =>
  role === "admin" ? "system:masters" : `talos-anywhere:${role}`;

const RBAC = "rbac.authorization.k8s.io";
const READ = ["get", "list", "watch"];

/** Kubernetes' own `view` role leaves out Secrets, and also everything that has no namespace. */
const READ_CLUSTER = [
  { apiGroups: [""], resources: ["nodes", "persistentvolumes"], verbs: READ },
  { apiGroups: ["storage.k8s.io"], resources: ["storageclasses", "volumeattachments"], verbs: READ },
  { apiGroups: ["apiextensions.k8s.io"], resources: ["customresourcedefinitions"], verbs: READ },
];

/** Enough to cordon, drain and restart pods. The `edit` role could start a privileged pod, and so do anything. */
const OPERATE = [
  { apiGroups: [""], resources: ["nodes"], verbs: ["patch"] },
  { apiGroups: [""], resources: ["pods"], verbs: ["delete"] },
  { apiGroups: [""], resources: ["pods/eviction"], verbs: ["create"] },
];

export function rbacObjects(role: AccessRole): object[] {
  if (role === "admin") return [];
  const name = kubernetesGroup(role);
  const apiVersion = `${RBAC}/v1`;
  const binding = (bindingName: string, clusterRole: string): object => ({
    apiVersion,
    kind: "ClusterRoleBinding",
    metadata: { name: bindingName },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: clusterRole },
    subjects: [{ apiGroup: RBAC, kind: "Group", name }],
  });
  const rules = role === "operator" ? [...READ_CLUSTER, ...OPERATE] : READ_CLUSTER;
  return [
    { apiVersion, kind: "ClusterRole", metadata: { name }, rules },
    binding(name, name),
    binding(`${name}-view`, "view"),
  ];
}
