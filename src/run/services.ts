import type { KubeClient } from "../clients/kube.ts";
import { UserError } from "../util/errors.ts";

/** Only the running cluster can delete its cloud controller's load balancers, and they block the network's deletion. */
export async function checkServices(kube: KubeClient): Promise<void> {
  const services = await kube.cloudServices().catch(() => []);
  if (services.length === 0) return;
  throw new UserError(
    `These Services have cloud load balancers, which would outlive the cluster and block the deletion of its network: ${services.join(", ")}.\n` +
      "No machine was deleted. Delete them, or the Gateways that own them, with kubectl, then run `pulumi destroy` again.",
  );
}

/** A controller that no longer makes load balancers does not delete them either, so their Services could never go. */
export async function checkBeforePools(kube: KubeClient): Promise<void> {
  const services = await kube.cloudServices();
  if (services.length === 0) return;
  throw new UserError(
    `cilium.addressPools turns the cloud's load balancers off, and these Services still have one: ${services.join(", ")}.\n` +
      "Delete them, or the Gateways that own them, then run `pulumi up` again. Or remove the pools.",
  );
}
