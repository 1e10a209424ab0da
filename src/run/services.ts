import { Kubectl } from "../clients/kubectl.ts";
import type { KubeAccess } from "../protocol/payloads.ts";
import type { Session } from "../reconcile/context.ts";
import { Stop } from "../reconcile/wait.ts";
import type { PrivateFolder } from "../util/exec.ts";

/** Only the running cluster can delete the load balancers that its cloud controller made, and they block the network's deletion. */
export async function checkServices({ input, folder }: Session): Promise<void> {
  // One try, so that a destroy stays quick when everything is off.
  const kube = new Kubectl({ ...input, apiUrls: input.apiUrls.slice(0, 1) }, folder);
  const services = await kube.cloudServices().catch(() => []);
  if (services.length === 0) return;
  throw new Stop(
    `These Services have cloud load balancers, which would outlive the cluster and block the deletion of its network: ${services.join(", ")}.\n` +
      "No machine was deleted. Delete them, or the Gateways that own them, with kubectl, then run `pulumi destroy` again.",
  );
}

/** A controller that no longer makes load balancers does not delete them either, and their Services could never go. */
export async function checkBeforePools(access: KubeAccess, folder: PrivateFolder): Promise<void> {
  const services = await new Kubectl(access, folder).cloudServices();
  if (services.length === 0) return;
  throw new Stop(
    `cilium.addressPools turns the cloud's load balancers off, and these Services still have one: ${services.join(", ")}.\n` +
      "Delete them, or the Gateways that own them, then run `pulumi up` again. Or take the pools out.",
  );
}
