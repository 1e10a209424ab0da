import * as pulumi from "@pulumi/pulumi";
import {
  argoCdIssues,
  argoCdSchema,
  type ArgoCdSettings,
  argoCdValues,
  argoCdWarnings,
  NAMESPACE,
  rootApplication,
  serverRoute,
} from "../../src/addons/argocd.ts";
import { throwIfAny } from "../../src/pulumi/errors.ts";
import { parseSettings } from "../../src/settings/check.ts";
import type { ArgoCdOptions } from "../../src/settings/types.generated.ts";
import { sdk } from "../internal/sdks.ts";
import type { Cilium } from "./cilium.ts";
import { childOptions, HelmChart } from "./helm-chart.ts";
import { customObject, namespace } from "./objects.ts";

export type ArgoCdArgs = ArgoCdOptions & {
  /** The Cilium component that has the gateway named in `route`. */
  cilium?: Cilium;
  /** Whether to wait for the pods. Set it to false if you have not installed a CNI yet. */
  wait?: boolean;
};

/** Argo CD, and a root Application that syncs a folder of your repository. Pulumi keeps managing Argo CD itself. */
export class ArgoCd extends HelmChart {
  readonly rootApplication: pulumi.CustomResource;
  readonly route?: pulumi.CustomResource;

  constructor(name: string, { cilium, wait, ...args }: ArgoCdArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = parseSettings(argoCdSchema, args);
    const gateways = cilium?.settings.gateways ?? {};
    throwIfAny(argoCdIssues(settings, gateways));
    const secrets: pulumi.Resource[] = [];
    super("talos-anywhere:index:ArgoCd", name, opts, (child) => {
      const dependsOn = namespace(name, NAMESPACE, child);
      secrets.push(...repositorySecret(`${name}-argocd-repository`, settings, { ...child, dependsOn }));
      const baseValues = pulumi.output(settings.knownHosts).apply((knownHosts) => argoCdValues(settings, knownHosts));
      const chart = { ...settings, resourceName: `${name}-argocd`, chart: "argo-cd", namespace: NAMESPACE };
      return { ...chart, wait, baseValues, dependsOn };
    });
    for (const warning of argoCdWarnings(settings, wait !== false)) void pulumi.log.warn(warning);

    const child = childOptions(this, opts);
    const dependsOn = [this.release, ...secrets];
    this.rootApplication = customObject(`${name}-argocd`, rootApplication(settings), { ...child, dependsOn });
    const { route } = settings;
    const routed = route && serverRoute(route, gateways[route.gateway]?.tlsSecret !== undefined);
    this.route =
      routed && customObject(name, routed, { ...child, dependsOn: [this.release, ...(cilium?.objects ?? [])] });
    this.registerOutputs();
  }
}

/** The Secret that Argo CD logs in to the repository with. A public repository has none. */
function repositorySecret(
  name: string,
  settings: ArgoCdSettings,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const { repoUrl, sshPrivateKey, token, username } = settings;
  if (!sshPrivateKey && !token) return [];
  // OpenSSH rejects a key without its last line break, which a pasted one often lacks.
  const login: Record<string, pulumi.Input<string>> = sshPrivateKey
    ? { sshPrivateKey: pulumi.output(sshPrivateKey).apply((key) => `${key.trim()}\n`) }
    : { username, password: token ?? "" };
  const labels = { "argocd.argoproj.io/secret-type": "repository" };
  const metadata = { name: "root-repository", namespace: NAMESPACE, labels };
  return [new sdk.core.Secret(name, { metadata, stringData: { type: "git", url: repoUrl, ...login } }, opts)];
}
