import { lazyImport } from "../../internal/sdks.ts";

export const sdk = {
  proxmox: lazyImport<typeof import("@muhlba91/pulumi-proxmoxve")>("@muhlba91/pulumi-proxmoxve"),
};
