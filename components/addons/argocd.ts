import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import {
  argoCdIssues,
  argoCdSchema,
  argoCdValues,
  argoCdWarnings,
  NAMESPACE,
  rootApplication,
  serverRoute,
} from "../../src/addons/argocd.ts";
import { throwIfAny } from "../../src/pulumi/errors.ts";
import { parseSettings } from "../../src/settings/check.ts";
import { sdk } from "../internal/sdks.ts";
import type { Cilium } from "./cilium.ts";
import { customObject, namespace } from "./objects.ts";
import { childOptions, release } from "./release.ts";

export type ArgoCdArgs = z.input<typeof argoCdSchema> & {
  /** The owner of the gateway that `route` names. */
  cilium?: Cilium;
  /** False where the pods cannot start yet, because you have still to install a CNI. */
  wait?: boolean;
};

/** Argo CD, and a root Application that syncs a folder of your repository. Pulumi goes on owning Argo CD itself. */
export class ArgoCd extends pulumi.ComponentResource {
  readonly release: kubernetes.helm.v3.Release;
  readonly rootApplication: pulumi.CustomResource;
  readonly route?: pulumi.CustomResource;

  constructor(name: string, { cilium, wait, ...args }: ArgoCdArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = parseSettings(argoCdSchema, args);
    const gateways = cilium?.settings.gateways ?? {};
    throwIfAny(argoCdIssues(settings, gateways));
    super("talos-anywhere:index:ArgoCd", name, {}, opts);
    for (const warning of argoCdWarnings(settings, wait !== false)) void pulumi.log.warn(warning);
    const child = childOptions(this, opts);
    const inNamespace = { ...child, dependsOn: namespace(name, NAMESPACE, child) };

    const values = pulumi.output(settings.knownHosts).apply((knownHosts) => argoCdValues(settings, knownHosts));
    this.release = release(
      `${name}-argocd`,
      { ...settings, chart: "argo-cd", namespace: NAMESPACE, wait, baseValues: () => values },
      inNamespace,
    );

    const { repoUrl, sshPrivateKey, token, username, route } = settings;
    // OpenSSH rejects a key without its last line break, which a pasted one often lacks.
    const login: Record<string, pulumi.Input<string>> | undefined = sshPrivateKey
      ? { sshPrivateKey: pulumi.output(sshPrivateKey).apply((key) => `${key.trim()}\n`) }
      : token
        ? { username, password: token }
        : undefined;
    const metadata = {
      name: "root-repository",
      namespace: NAMESPACE,
      labels: { "argocd.argoproj.io/secret-type": "repository" },
    };
    const secrets = login
      ? [
          new sdk.core.Secret(
            `${name}-argocd-repository`,
            { metadata, stringData: { type: "git", url: repoUrl, ...login } },
            inNamespace,
          ),
        ]
      : [];

    this.rootApplication = customObject(`${name}-argocd`, rootApplication(settings), {
      ...child,
      dependsOn: [this.release, ...secrets],
    });
    const routed = route && serverRoute(route, gateways[route.gateway]?.tlsSecret !== undefined);
    this.route =
      routed && customObject(name, routed, { ...child, dependsOn: [this.release, ...(cilium?.objects ?? [])] });
    this.registerOutputs();
  }
}
