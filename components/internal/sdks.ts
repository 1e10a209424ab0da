import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/**
 * A provider's SDK module that is loaded when a stack first uses it. SDKs load their classes lazily too, but an
 * `import` would read every export and so load them all.
 */
export const lazyImport = <Module extends object>(path: string): Module =>
  new Proxy({} as Module, { get: (_, key) => (require(path) as Module)[key as keyof Module] });

/** The Kubernetes and TLS SDKs. Each platform's SDK is in its own sdk.ts. */
export const sdk = {
  tls: lazyImport<typeof import("@pulumi/tls")>("@pulumi/tls"),
  kubernetes: lazyImport<typeof import("@pulumi/kubernetes/provider.js")>("@pulumi/kubernetes/provider"),
  helm: lazyImport<typeof import("@pulumi/kubernetes/helm/v3/release.js")>("@pulumi/kubernetes/helm/v3/release"),
  core: lazyImport<typeof import("@pulumi/kubernetes/core/v1/index.js")>("@pulumi/kubernetes/core/v1"),
  batch: lazyImport<typeof import("@pulumi/kubernetes/batch/v1/index.js")>("@pulumi/kubernetes/batch/v1"),
  node: lazyImport<typeof import("@pulumi/kubernetes/node/v1/index.js")>("@pulumi/kubernetes/node/v1"),
  custom: lazyImport<typeof import("@pulumi/kubernetes/apiextensions/customResource.js")>(
    "@pulumi/kubernetes/apiextensions/customResource",
  ),
};
