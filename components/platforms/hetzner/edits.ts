import * as pulumi from "@pulumi/pulumi";
import { CLUSTER_LABEL } from "../../../src/model/labels.ts";
import { hetznerWarnings, networkIssues, releasedAtHetzner } from "../../../src/platforms/hetzner/edits.ts";
import type { PlannedServer } from "../../../src/platforms/hetzner/plan.ts";
import { abortDeployment } from "../../../src/pulumi/abort.ts";
import { warnOnce } from "../../../src/pulumi/errors.ts";
import { dependsOnChecks } from "../../../src/pulumi/outputs.ts";
import { checkEndpointKept, checkNamesFree, deployedUnder } from "../deployed.ts";
import type { HetznerContext } from "./network.ts";
import { sdk } from "./sdk.ts";

/** Each `dependsOn` waits until the edit is known to keep the network, or that and the endpoint's address. */
export function checkEdit(
  { config, settings, parent }: HetznerContext,
  servers: PlannedServer[],
): Record<"networkKept" | "allKept", pulumi.Output<pulumi.Resource[]>> {
  const deployed = deployedUnder(config, parent);
  const snapshots = pulumi.output(servers.map(({ spec: { name, pool }, snapshotId }) => ({ name, pool, snapshotId })));
  deployed.apply((known) => snapshots.apply((all) => warnOnce(...hetznerWarnings(known, settings, all))));

  const namesFree = checkNamesFree(deployed, ["hcloud:Server"], servers, async () => {
    const found = await sdk.hcloud.getServers(
      { withSelector: `${CLUSTER_LABEL}=${config.settings.clusterName}` },
      { parent },
    );
    return found.servers.map(({ name }) => name);
  });
  const network = deployed.apply((known) =>
    pulumi.all([settings.networkId, namesFree]).apply(([id]) => abortDeployment(networkIssues(known, id))),
  );
  const released = deployed.apply((known) => releasedAtHetzner(known, settings, servers));
  return {
    networkKept: dependsOnChecks(config.unchanged, network),
    allKept: dependsOnChecks(config.checked, network, checkEndpointKept(config, released)),
  };
}
