/**
 * The part of the Talos provider 0.8.1 that this project uses, with the names and wire format of `@pulumiverse/talos`.
 * State is interchangeable with that SDK's.
 */
import * as pulumi from "@pulumi/pulumi";
import type { ClientConfiguration } from "../../src/talos/credentials.ts";
import type { MachineSecrets } from "../../src/talos/secrets.ts";

const PLUGIN = { version: "0.8.1", pluginDownloadURL: "github://api.github.com/pulumiverse" };

export class Secrets extends pulumi.CustomResource {
  declare readonly machineSecrets: pulumi.Output<MachineSecrets>;
  declare readonly clientConfiguration: pulumi.Output<ClientConfiguration>;

  constructor(name: string, args: { talosVersion?: pulumi.Input<string> }, opts?: pulumi.CustomResourceOptions) {
    const outputs = { machineSecrets: undefined, clientConfiguration: undefined };
    super("talos:machine/secrets:Secrets", name, { ...args, ...outputs }, pulumi.mergeOptions(PLUGIN, opts));
  }
}

interface ConfigurationApplyArgs {
  node: pulumi.Input<string>;
  endpoint?: pulumi.Input<string>;
  clientConfiguration: pulumi.Input<ClientConfiguration>;
  machineConfigurationInput: pulumi.Input<string>;
  configPatches?: pulumi.Input<string[]>;
  applyMode?: pulumi.Input<string>;
  timeouts?: Record<"create" | "update" | "delete", pulumi.Input<string>>;
}

export class ConfigurationApply extends pulumi.CustomResource {
  declare readonly machineConfiguration: pulumi.Output<string>;

  constructor(name: string, args: ConfigurationApplyArgs, opts?: pulumi.CustomResourceOptions) {
    const machineConfigurationInput = pulumi.secret(args.machineConfigurationInput);
    const additionalSecretOutputs = [
      "clientConfigurationWo",
      "machineConfiguration",
      "machineConfigurationInput",
      "machineConfigurationInputWo",
    ];
    super(
      "talos:machine/configurationApply:ConfigurationApply",
      name,
      { ...args, machineConfigurationInput, machineConfiguration: undefined },
      pulumi.mergeOptions({ ...PLUGIN, additionalSecretOutputs }, opts),
    );
  }
}

/** The resource's id is the schematic's. */
export class Schematic extends pulumi.CustomResource {
  constructor(name: string, args: { schematic?: pulumi.Input<string> }, opts?: pulumi.CustomResourceOptions) {
    super("talos:imageFactory/schematic:Schematic", name, args, pulumi.mergeOptions(PLUGIN, opts));
  }
}

interface GetConfigurationArgs {
  clusterName: pulumi.Input<string>;
  clusterEndpoint: pulumi.Input<string>;
  machineType: pulumi.Input<string>;
  machineSecrets: pulumi.Input<MachineSecrets>;
  talosVersion?: pulumi.Input<string>;
  kubernetesVersion?: pulumi.Input<string>;
  configPatches?: pulumi.Input<string[]>;
  docs?: pulumi.Input<boolean>;
  examples?: pulumi.Input<boolean>;
}

export function getConfigurationOutput(
  args: GetConfigurationArgs,
  opts?: pulumi.InvokeOptions,
): pulumi.Output<{ machineConfiguration: string }> {
  return pulumi.runtime.invokeOutput("talos:machine/getConfiguration:getConfiguration", args, { ...PLUGIN, ...opts });
}

/** Only for schematics on another Image Factory. Everything else uses the default provider. */
export class Provider extends pulumi.ProviderResource {
  constructor(name: string, args: { imageFactoryUrl: string }, opts?: pulumi.ResourceOptions) {
    super("talos", name, args, { ...PLUGIN, ...opts });
  }
}
