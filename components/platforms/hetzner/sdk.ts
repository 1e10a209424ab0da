import { lazyImport } from "../../internal/sdks.ts";

export const sdk = {
  hcloud: lazyImport<typeof import("@pulumi/hcloud")>("@pulumi/hcloud"),
};
