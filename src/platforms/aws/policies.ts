/** What the nodes' roles may do. Only pods on the host's network reach a role, because of the metadata hop limit. */

const actions = (service: string, names: string): string[] =>
  names
    .trim()
    .split(/\s+/)
    .map((name) => `${service}:${name}`);

const PULL_IMAGES = {
  Action: actions("ecr", "GetAuthorizationToken BatchCheckLayerAvailability GetDownloadUrlForLayer BatchGetImage"),
};

/** The controller needs no rights to routes (the CNI tunnels) or volumes (the CSI driver has its own key). */
function controllerStatements(clusterName: string): object[] {
  const tag = `kubernetes.io/cluster/${clusterName}`;
  const read = actions(
    "ec2",
    `DescribeInstances DescribeInstanceTopology DescribeAvailabilityZones DescribeRegions DescribeRouteTables
    DescribeSecurityGroups DescribeSubnets DescribeVpcs DescribeAccountAttributes DescribeInternetGateways`,
  );
  const change = actions(
    "elasticloadbalancing",
    `AttachLoadBalancerToSubnets DetachLoadBalancerFromSubnets ApplySecurityGroupsToLoadBalancer
    ConfigureHealthCheck CreateLoadBalancerListeners DeleteLoadBalancerListeners CreateLoadBalancerPolicy SetLoadBalancerPoliciesForBackendServer
    SetLoadBalancerPoliciesOfListener RegisterInstancesWithLoadBalancer DeregisterInstancesFromLoadBalancer ModifyLoadBalancerAttributes
    DeleteLoadBalancer SetSecurityGroups ModifyTargetGroup ModifyTargetGroupAttributes RegisterTargets DeregisterTargets DeleteTargetGroup`,
  );
  // Listeners have no tags, so their actions cannot be limited by tag.
  const create = [
    ...actions("ec2", "CreateSecurityGroup"),
    ...actions(
      "elasticloadbalancing",
      "CreateLoadBalancer CreateTargetGroup CreateListener ModifyListener DeleteListener",
    ),
  ];
  const rules = [
    ...actions("ec2", "AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress DeleteSecurityGroup CreateTags"),
    "elasticloadbalancing:AddTags",
  ];
  // Tagging is allowed only at creation. Otherwise the role could tag any resource and so pass the condition below.
  const atCreation = (service: string, action: string, creations: string[]): object => ({
    Action: `${service}:${action}`,
    Condition: { StringEquals: { [`${service}:CreateAction`]: creations } },
  });
  return [
    { Action: [...read, "elasticloadbalancing:Describe*"] },
    { Action: create },
    atCreation("ec2", "CreateTags", ["CreateSecurityGroup"]),
    atCreation("elasticloadbalancing", "AddTags", ["CreateLoadBalancer", "CreateTargetGroup", "CreateListener"]),
    { Action: [...rules, ...change], Condition: { Null: { [`aws:ResourceTag/${tag}`]: "false" } } },
    {
      Action: "iam:CreateServiceLinkedRole",
      Condition: { StringEquals: { "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" } },
    },
  ];
}

export function nodePolicy(clusterName: string, runsController: boolean): string {
  const statements = [PULL_IMAGES, ...(runsController ? controllerStatements(clusterName) : [])];
  return JSON.stringify({
    Version: "2012-10-17",
    Statement: statements.map((statement) => ({ Effect: "Allow", Resource: "*", ...statement })),
  });
}

export const TRUST_EC2 = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
});
