/** `talos-anywhere credentials`: a short-lived kubeconfig and talosconfig for a colleague or a CI job. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { kubectl } from "../clients/kubectl.ts";
import { withDeployedMembers } from "../reconcile/preview/from-state.ts";
import { isControlPlane } from "../reconcile/state.ts";
import { kubeconfig, talosClient, talosconfig } from "../talos/credentials.ts";
import { type AccessRole, kubernetesGroup, rbacObjects, talosGroup } from "../talos/roles.ts";
import { messageOf, UserError } from "../util/errors.ts";
import { PrivateFolder } from "../util/private-folder.ts";
import { type ClusterOptions, openCluster } from "./cluster.ts";
import { requireTools } from "./stack.ts";

export interface CredentialsOptions extends ClusterOptions {
  role: AccessRole;
  days: number;
  name?: string;
  out: string;
  json?: boolean;
}

const HOUR = 3_600_000;

/** A file that exists keeps its mode when it is written, so it is removed first. */
function writePrivately(folder: string, name: string, text: string): string {
  const file = join(folder, name);
  try {
    mkdirSync(folder, { recursive: true });
    rmSync(file, { force: true });
    writeFileSync(file, text, { mode: 0o600, flag: "wx" });
    return file;
  } catch (error) {
    throw new UserError(
      `${file} cannot be written (${(error as NodeJS.ErrnoException).code}). Pass another folder with --out.`,
    );
  }
}

export async function credentials(options: CredentialsOptions): Promise<void> {
  const { role, days, name: user = role } = options;
  const objects = rbacObjects(role);
  requireTools("pulumi", ...(objects.length > 0 ? ["kubectl"] : []));
  const { cluster, states } = await openCluster(options);
  const desired = withDeployedMembers(cluster.desired, cluster.desired);
  const { os, k8s } = desired.authorities;

  // The talosconfig is of most use while the API is down, so that is no error.
  const failure = await PrivateFolder.during(async (folder) => {
    const kube = kubectl(desired, folder);
    for (const object of objects) await kube.apply(object);
  }).catch(messageOf);
  if (failure)
    console.error(
      `warning: The ${role} role could not be set up in Kubernetes (${failure}). If this is its first use, the kubeconfig allows nothing until you run this command again.`,
    );

  // They start an hour early, to allow for slow clocks.
  const validity = { notBefore: new Date(Date.now() - HOUR), notAfter: new Date(Date.now() + days * 24 * HOUR) };
  const controlPlanes = desired.nodes.filter(isControlPlane);
  const client = talosClient(os, validity, { user, group: talosGroup(role) });
  const endpoint = String(states[cluster.urn]?.outputs?.endpoint);
  const files = {
    kubeconfig: kubeconfig(desired.cluster, k8s, validity, endpoint, { user, group: kubernetesGroup(role) }),
    talosconfig: talosconfig(
      desired.cluster,
      client,
      controlPlanes.map(({ dial }) => dial),
      controlPlanes.slice(0, 1).map(({ address }) => address),
    ),
  };
  const expires = validity.notAfter.toISOString().replace(/\.\d+/, "");
  if (options.json) return console.log(JSON.stringify({ role, expires, ...files }, null, 2));
  const paths = Object.entries(files).map(([kind, text]) =>
    writePrivately(options.out, `${desired.cluster}-${user}.${kind}`, text),
  );
  console.log([`These files give the role ${role} until ${expires}. They cannot be revoked.`, ...paths].join("\n"));
}
