import * as pulumi from "@pulumi/pulumi";
import { oidcBindings, oidcKubeconfig } from "../../src/talos/oidc.ts";
import { kubernetesObject } from "../addons/objects.ts";
import type { TalosConfig } from "./config.ts";

/** Binds the issuer's groups to their roles, and gives the kubeconfig for their members. */
export function setUpOidc(
  name: string,
  {
    config,
    provider,
    endpoint,
  }: { config: TalosConfig; provider: pulumi.ProviderResource; endpoint: pulumi.Output<string> },
  parent: pulumi.Resource,
): pulumi.Output<string> | undefined {
  const { oidc, clusterName } = config.settings;
  if (!oidc) return undefined;
  for (const binding of oidcBindings(oidc))
    kubernetesObject(name, binding, { parent, provider, deletedWith: config.secrets });
  const ca = pulumi.unsecret(config.machineSecrets.certs.k8s.cert);
  return pulumi.all([endpoint, ca]).apply(([server, ca]) => oidcKubeconfig(clusterName, server, ca, oidc));
}
