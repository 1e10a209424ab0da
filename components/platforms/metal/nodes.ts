import * as pulumi from "@pulumi/pulumi";
import type { Machine } from "../../../src/model/machine.ts";
import { planMetal } from "../../../src/platforms/metal/plan.ts";
import { metalSchema } from "../../../src/platforms/metal/settings.ts";
import { valueAfter } from "../../../src/pulumi/outputs.ts";
import type { MetalOptions } from "../../../src/settings/types.generated.ts";
import { planPlatform } from "../plan.ts";
import type { PlatformArgs } from "../platform.ts";

export interface MetalNodesArgs extends PlatformArgs, MetalOptions {}

/** Machines that you have booted into Talos maintenance mode. Each is reset to it when it leaves the cluster. */
export class MetalNodes extends pulumi.ComponentResource {
  readonly machines: Machine[];

  constructor(name: string, args: MetalNodesArgs, opts?: pulumi.ComponentResourceOptions) {
    const { plan } = planPlatform("metal", metalSchema, planMetal, args);
    super("talos-anywhere:index:MetalNodes", name, {}, opts);
    this.machines = plan.nodes.map(({ spec, address, maintenanceAddress, nodeName }) => {
      // The claim represents the machine in the state. `pulumi up --replace` on it configures a reinstalled machine.
      const claim = args.config.claimAddress(spec, address);
      return {
        ...spec,
        id: valueAfter(claim.id, claim.checked),
        address,
        maintenanceAddress,
        nodeName,
        arrival: "booted",
      };
    });
    this.registerOutputs();
  }
}
