import type * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { ANYWHERE, asCidr, type FirewallRule } from "../../../src/platforms/firewall.ts";
import { valueAfter } from "../../../src/pulumi/outputs.ts";
import { cached } from "../../../src/util/data.ts";
import { type AwsContext, nameTag } from "./context.ts";
import { sdk } from "./sdk.ts";

type Source = Pick<aws.vpc.SecurityGroupIngressRuleArgs, "cidrIpv4" | "referencedSecurityGroupId">;

/** A security group with a resource for each rule, so that Pulumi leaves the cloud controller's rules alone. */
export class SecurityGroup {
  readonly id: pulumi.Output<string>;
  readonly #name: string;
  readonly #parent: pulumi.Resource;
  readonly #rules = new Map<string, pulumi.Resource>();

  constructor(context: AwsContext, purpose: string, vpcId: pulumi.Input<string>, tags: Record<string, string> = {}) {
    const { name, parent } = context;
    this.#name = `${name}-${purpose}`;
    this.#parent = parent;
    const args = { vpcId, description: `Talos ${purpose}`, tags: { ...nameTag(context, purpose), ...tags } };
    this.id = new sdk.ec2.SecurityGroup(this.#name, args, { parent }).id;
    const outbound = { securityGroupId: this.id, ipProtocol: "-1", cidrIpv4: ANYWHERE };
    this.#rules.set("out", new sdk.vpc.SecurityGroupEgressRule(this.#name, outbound, { parent }));
  }

  /** The id, once every rule so far is in force. */
  get ready(): pulumi.Output<string> {
    return valueAfter(this.id, ...[...this.#rules.values()].map(({ urn }) => urn));
  }

  /** `from` names the source in the URN. Equal rules share one resource, because AWS refuses duplicates. */
  allow({ protocol, port }: { protocol: string; port?: string }, from: string, source: Source): pulumi.Resource {
    const [fromPort, toPort = fromPort] = protocol === "icmp" ? [-1] : (port?.split("-").map(Number) ?? []);
    const ipProtocol = protocol === "all" ? "-1" : protocol;
    const args = { securityGroupId: this.id, ipProtocol, fromPort, toPort, ...source };
    const key = [protocol, port, from].filter(Boolean).join("-");
    return cached(
      this.#rules,
      key,
      () => new sdk.vpc.SecurityGroupIngressRule(`${this.#name}-${key}`, args, { parent: this.#parent }),
    );
  }

  /** An Output is named by its key. A plain range is named by its value, so it keeps its URN in a list or a map. */
  allowRanges(rules: FirewallRule[]): void {
    for (const rule of rules) {
      for (const [key, range] of Object.entries(rule.sourceCidrs)) {
        const from = typeof range === "string" ? range : `${rule.setting}.${key}`;
        this.allow(rule, from, { cidrIpv4: pulumi.output(range).apply(asCidr) });
      }
    }
  }
}
