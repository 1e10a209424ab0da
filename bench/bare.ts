/** The baseline: a program that only registers the resources of an exported state, with their inputs as literals. */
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
  dependencies?: string[];
}

const asSecret = (_: string, value: { plaintext?: string } | null): unknown =>
  value?.plaintext === undefined ? value : pulumi.secret(JSON.parse(value.plaintext) as unknown);

const state = JSON.parse(readFileSync(process.env.BENCH_STATE ?? "", "utf8"), asSecret) as {
  deployment: { resources: Exported[] };
};

class Provider extends pulumi.ProviderResource {}
class Custom extends pulumi.CustomResource {}

const made = new Map<string, pulumi.Resource>();
for (const { urn, type, custom, parent = "", provider = "", protect, inputs = {}, dependencies = [] } of state
  .deployment.resources) {
  const name = urn.split("::").at(-1) ?? "";
  const [, providerOf] = type.split("pulumi:providers:");
  // The engine makes these itself.
  if (type === "pulumi:pulumi:Stack" || (providerOf && name.startsWith("default"))) continue;
  const opts = { parent: made.get(parent), protect, dependsOn: dependencies.flatMap((other) => made.get(other) ?? []) };
  const [providerUrn = ""] = provider.split(/::[^:]*$/);
  const version = /::default_([\d_]+)$/.exec(providerUrn)?.[1]?.replaceAll("_", ".");
  const through = { provider: made.get(providerUrn) as Provider | undefined, version };
  if (providerOf) made.set(urn, new Provider(providerOf, name, inputs, opts));
  else if (custom) made.set(urn, new Custom(type, name, inputs, { ...opts, ...through }));
  else made.set(urn, new pulumi.ComponentResource(type, name, {}, opts));
}
