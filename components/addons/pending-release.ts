/** Frees a Helm release that a killed `up` has left pending, which Helm would otherwise never upgrade again. */
import * as pulumi from "@pulumi/pulumi";
import { kubectl } from "../../src/clients/kubectl.ts";
import { hasResourceHooks } from "../../src/pulumi/engine.ts";
import { ToolError } from "../../src/util/errors.ts";
import { PrivateFolder } from "../../src/util/private-folder.ts";

/** A provider's inputs are its outputs too, though its class does not declare them. */
type Connection = Partial<Record<"kubeconfig" | "context" | "cluster", pulumi.Output<string | undefined>>>;

/** The provider's kubeconfig, if it is inline text and no context or cluster overrides it. */
function kubeconfigOf(provider: Connection): Promise<string | undefined> {
  return new Promise((resolve) => {
    pulumi
      .all([provider.kubeconfig, provider.context, provider.cluster])
      .apply(([text, context, cluster]) =>
        resolve(!context && !cluster && text?.includes("server") ? text : undefined),
      );
  });
}

/**
 * Hooks that delete the release's pending revision just before Helm runs. The stack's lock rules out another `up`.
 * A Command could not do it: the killed `up` has recorded every Command before the release as done.
 */
export function freeIfPending(
  provider: pulumi.ProviderResource | undefined,
  namespace: string,
  release: string,
): pulumi.CustomResourceOptions {
  if (!provider || pulumi.runtime.isDryRun() || !hasResourceHooks()) return {};
  const selector = `owner=helm,name=${release},status in (pending-install,pending-upgrade)`;
  const free = async (): Promise<void> => {
    const kubeconfig = await kubeconfigOf(provider as Connection);
    if (!kubeconfig) return;
    try {
      const deleted = await PrivateFolder.during((folder) =>
        kubectl({ kubeconfig }, folder).deleteSecrets(namespace, selector),
      );
      if (deleted.length > 0)
        await pulumi.log.info(`${release}: deleted ${deleted.join(", ")}, a revision that Helm never finished`);
    } catch (error) {
      // Helm runs next, hits the same error and reports it.
      if (!(error instanceof ToolError)) throw error;
    }
  };
  return { hooks: { beforeCreate: [free], beforeUpdate: [free] } };
}
