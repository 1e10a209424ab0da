/**
 * The baseline: a program that registers the resources of an exported state, with their inputs as literals. Like any
 * program for Talos, it also has the provider generate a config for each role.
 */
import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import type { Data } from "../src/util/data.ts";

interface Exported {
  urn: string;
  type: string;
  custom?: boolean;
  parent?: string;
  provider?: string;
  protect?: boolean;
  inputs?: Data;
  outputs?: Data;
  dependencies?: string[];
}

const asSecret = (_: string, value: { plaintext?: string } | null): unknown =>
  value?.plaintext === undefined ? value : pulumi.secret(JSON.parse(value.plaintext) as unknown);

const state = JSON.parse(readFileSync(process.env.BENCH_STATE ?? "", "utf8"), asSecret) as {
  deployment: { resources: Exported[] };
};

class Provider extends pulumi.ProviderResource {}
class Custom extends pulumi.CustomResource {}

const { resources } = state.deployment;
const FIRST_CONFIG = "talos:machine/configurationApply:ConfigurationApply";
// As index.ts does for a large stack.
if (resources.filter(({ type }) => type === FIRST_CONFIG).length >= 50) Error.stackTraceLimit = 0;

const { machineSecrets } = resources.find(({ type }) => type === "talos:machine/secrets:Secrets")?.outputs ?? {};
const generated = pulumi.all(
  ["controlplane", "worker"].map((machineType) =>
    pulumi.runtime.invokeOutput(
      "talos:machine/getConfiguration:getConfiguration",
      {
        clusterName: "bare",
        clusterEndpoint: "https://192.0.2.1:6443",
        machineType,
        machineSecrets,
        talosVersion: "v1.12",
      },
      { version: "0.8.1" },
    ),
  ),
);

const made = new Map<string, pulumi.Resource>();
for (const { urn, type, custom, parent = "", provider = "", protect, inputs = {}, dependencies = [] } of resources) {
  const name = urn.split("::").at(-1) ?? "";
  const [, providerOf] = type.split("pulumi:providers:");
  // The engine makes these itself.
  if (type === "pulumi:pulumi:Stack" || (providerOf && name.startsWith("default"))) continue;
  const opts = { parent: made.get(parent), protect, dependsOn: dependencies.flatMap((other) => made.get(other) ?? []) };
  const [providerUrn = ""] = provider.split(/::[^:]*$/);
  const version = /::default_([\d_]+)$/.exec(providerUrn)?.[1]?.replaceAll("_", ".");
  const through = { provider: made.get(providerUrn) as Provider | undefined, version };
  const { machineConfigurationInput: config } = inputs;
  if (type === FIRST_CONFIG) inputs.machineConfigurationInput = generated.apply(() => config);
  if (providerOf) made.set(urn, new Provider(providerOf, name, inputs, opts));
  else if (custom) made.set(urn, new Custom(type, name, inputs, { ...opts, ...through }));
  else made.set(urn, new pulumi.ComponentResource(type, name, {}, opts));
}
