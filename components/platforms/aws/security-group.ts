import type * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { ANYWHERE, type FirewallRule } from "../../../src/platforms/cloud.ts";
import { valueAfter } from "../../../src/pulumi/outputs.ts";
import { cached } from "../../../src/util/data.ts";
import { sdk } from "../../internal/sdks.ts";
import { type AwsContext, nameTag } from "./context.ts";

type Source = Pick<aws.vpc.SecurityGroupIngressRuleArgs, "cidrIpv4" | "referencedSecurityGroupId">;

/** A group whose rules are resources of their own, so that those which the cloud controller adds are left alone. */
export class SecurityGroup {
  readonly id: pulumi.Output<string>;
  readonly #name: string;
  readonly #parent: pulumi.Resource;
  readonly #rules = new Map<string, pulumi.Resource>();

  constructor(context: AwsContext, purpose: string, vpcId: pulumi.Input<string>, tags: Record<string, string> = {}) {
    const { name, parent } = context;
    this.#name = `${name}-${purpose}`;
    this.#parent = parent;
    this.id = new sdk.ec2.SecurityGroup(
      this.#name,
      { vpcId, description: `Talos ${purpose}`, tags: { ...nameTag(context, purpose), ...tags } },
      { parent },
    ).id;
    const outbound = { securityGroupId: this.id, ipProtocol: "-1", cidrIpv4: ANYWHERE };
    this.#rules.set("out", new sdk.vpc.SecurityGroupEgressRule(this.#name, outbound, { parent }));
  }

  /** The id, once every rule so far is in force. */
  get ready(): pulumi.Output<string> {
    return valueAfter(this.id, ...[...this.#rules.values()].map(({ urn }) => urn));
  }

  /** `from` names the source. A rule is named by what it lets in, since AWS refuses two alike. */
  admit({ protocol, port }: { protocol: string; port?: string }, from: string, source: Source): pulumi.Resource {
    const [fromPort, toPort = fromPort] = protocol === "icmp" ? [-1] : (port?.split("-").map(Number) ?? []);
    const args = {
      securityGroupId: this.id,
      ipProtocol: protocol === "all" ? "-1" : protocol,
      fromPort,
      toPort,
      ...source,
    };
    const key = [protocol, port, from].filter(Boolean).join("-");
    return cached(
      this.#rules,
      key,
      () => new sdk.vpc.SecurityGroupIngressRule(`${this.#name}-${key}`, args, { parent: this.#parent }),
    );
  }

  admitRanges(rules: FirewallRule[]): void {
    for (const rule of rules) for (const cidrIpv4 of rule.sourceCidrs) this.admit(rule, cidrIpv4, { cidrIpv4 });
  }
}
