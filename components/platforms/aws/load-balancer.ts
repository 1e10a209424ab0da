import type * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { ZonePlan } from "../../../src/platforms/aws/zones.ts";
import { adminRule, ANYWHERE } from "../../../src/platforms/firewall.ts";
import { digest } from "../../../src/protocol/digest.ts";
import { dependsOnChecks, valueAfter } from "../../../src/pulumi/outputs.ts";
import { API_PORT } from "../../../src/util/network.ts";
import type { AwsContext } from "./context.ts";
import { sdk } from "./sdk.ts";
import { SecurityGroup } from "./security-group.ts";
import type { AwsNetwork } from "./types.ts";

export interface ApiLoadBalancer {
  loadBalancer: aws.lb.LoadBalancer;
  /** Unlike the load balancer's own output, this never waits for the check. */
  dnsName: pulumi.Output<string>;
  securityGroupId: pulumi.Output<string>;
  /** Resolves once the load balancer forwards to it. */
  targetGroupArn: pulumi.Output<string>;
}

export function createLoadBalancer(
  context: AwsContext,
  { vpcId, subnetIds }: AwsNetwork,
  zones: pulumi.Output<ZonePlan>,
): ApiLoadBalancer {
  const { name, config, settings, parent } = context;
  const { clusterName } = config.settings;
  const group = new SecurityGroup(context, "api", vpcId);
  const rule = adminRule("Kubernetes API", API_PORT, config.settings);
  // Nodes reach a public load balancer from their own public addresses, which are not known in advance.
  group.allowRanges([{ ...rule, sourceCidrs: [settings.private ? settings.vpcCidr : ANYWHERE] }]);
  if (settings.private) group.allowRanges([rule]);

  // At most 32 characters, and never starting with "internal-".
  const awsName = `api-${clusterName.slice(0, 20)}-${digest(clusterName, 6)}`;
  const args = {
    name: awsName,
    loadBalancerType: "network",
    internal: settings.private,
    enableCrossZoneLoadBalancing: true,
    subnets: zones.apply(({ balanced }) => balanced.map((zone) => subnetIds[zone] ?? "")),
    // Adding the first security group later would replace the load balancer, and with it the cluster's endpoint.
    securityGroups: [group.id],
  };
  // It can never lose a zone, so it gains none in an `up` that is refused.
  const dependsOn = zones.apply(({ growingBalancer }) => dependsOnChecks(growingBalancer && config.checkPassed));
  const loadBalancer = new sdk.lb.LoadBalancer(`${name}-api`, args, { parent, dependsOn });
  const dnsName = zones.apply(({ growingBalancer }) =>
    growingBalancer ? pulumi.output(growingBalancer) : loadBalancer.dnsName,
  );
  const targets = {
    name: awsName,
    vpcId,
    port: API_PORT,
    protocol: "TCP",
    targetType: "instance",
    deregistrationDelay: 30,
    // With the client's address kept, a control plane that is routed to itself times out.
    preserveClientIp: "false",
    // The API answers an anonymous HTTP check with 401.
    healthCheck: { protocol: "TCP", interval: 10, healthyThreshold: 2, unhealthyThreshold: 2 },
  };
  const { arn } = new sdk.lb.TargetGroup(`${name}-api`, targets, { parent });
  const defaultActions = [{ type: "forward", targetGroupArn: arn }];
  const forwarding = { loadBalancerArn: loadBalancer.arn, port: API_PORT, protocol: "TCP", defaultActions };
  const listener = new sdk.lb.Listener(`${name}-api`, forwarding, { parent });
  return {
    loadBalancer,
    dnsName,
    securityGroupId: group.id,
    targetGroupArn: valueAfter(arn, listener.urn, group.ready),
  };
}
