/** Logins to the Kubernetes API with OpenID Connect. */
import type { KubernetesObject } from "../model/object.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { kubeconfigText } from "./credentials.ts";

type Oidc = NonNullable<TalosSettings["oidc"]>;

/** Without a prefix, an issuer's group could be named `system:masters`. */
const PREFIX = "oidc:";

export const oidcFlags = ({ issuerUrl, clientId, usernameClaim, groupsClaim }: Oidc): Record<string, string> => ({
  "oidc-issuer-url": issuerUrl,
  "oidc-client-id": clientId,
  "oidc-username-claim": usernameClaim,
  "oidc-username-prefix": PREFIX,
  "oidc-groups-claim": groupsClaim,
  "oidc-groups-prefix": PREFIX,
});

const RBAC = "rbac.authorization.k8s.io";

export const oidcBindings = ({ adminGroups, viewerGroups }: Oidc): KubernetesObject[] =>
  Object.entries({ "cluster-admin": adminGroups, view: viewerGroups })
    .filter(([, groups]) => groups.length > 0)
    .map(([role, groups]) => ({
      apiVersion: `${RBAC}/v1`,
      kind: "ClusterRoleBinding",
      metadata: { name: `oidc-${role}` },
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
      subjects: groups.map((group) => ({ apiGroup: RBAC, kind: "Group", name: PREFIX + group })),
    }));

/** It holds no secret: the kubectl plugin kubelogin gets each user's token. */
export function oidcKubeconfig(
  name: string,
  server: string,
  ca: string,
  { issuerUrl, clientId, scopes }: Oidc,
): string {
  const flags = [`issuer-url=${issuerUrl}`, `client-id=${clientId}`, ...scopes.map((scope) => `extra-scope=${scope}`)];
  const args = ["oidc-login", "get-token", ...flags.map((flag) => `--oidc-${flag}`)];
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1",
    command: "kubectl",
    args,
    interactiveMode: "IfAvailable",
  };
  return kubeconfigText({ name, server, ca }, "oidc", { exec });
}
