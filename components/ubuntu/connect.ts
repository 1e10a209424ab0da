/** The steps that connect to an Ubuntu machine, and that connect it to the cluster's network. */
import * as pulumi from "@pulumi/pulumi";
import { digest } from "../../src/protocol/digest.ts";
import type { Contact, Login } from "../../src/protocol/ubuntu.ts";
import { knownOr, orMock } from "../../src/pulumi/engine.ts";
import { tunnelValues } from "../../src/ubuntu/tunnel.ts";
import { actionCommand, countOfChanges } from "../internal/commands.ts";
import type { TalosCluster } from "../talos/cluster.ts";

/** It runs once for each machine. `login` has the host key that it has recorded, and `isNew` is true in that `up` alone. */
export function firstContact(
  name: string,
  input: { login: pulumi.Output<Login>; isCreated: boolean },
  triggers: pulumi.Input<string>[],
  opts: pulumi.CustomResourceOptions,
): { login: pulumi.Output<Login>; isNew: pulumi.Output<boolean>; contacted: pulumi.Output<string> } {
  const start = Date.now();
  const args = { create: "ubuntu-contact", update: "repeat", input, triggers, remembers: true } as const;
  // An edit of the login must not make the recorded key unknown, or a preview would show every step as changed.
  const command = actionCommand(name, args, pulumi.runtime.isDryRun() ? { ...opts, ignoreChanges: ["stdin"] } : opts);
  const found = knownOr(
    orMock(command.stdout, () => "{}"),
    "{}",
  ).apply((text) => JSON.parse(text) as Contact);
  const withKey = pulumi
    .all([input.login, found])
    .apply(([login, { hostKey }]): Login => ({ ...login, hostKey: login.hostKey ?? hostKey }));
  return {
    login: input.isCreated ? withKey : input.login,
    isNew: found.apply(({ at = 0 }) => at >= start),
    contacted: command.urn,
  };
}

/** It runs again whenever a node comes or goes. The input has the machine's own private key, and no other. */
export function declareTunnel(
  name: string,
  { settings, members, apiServers }: NonNullable<TalosCluster["tunnel"]>,
  node: { name: string },
  triggers: pulumi.Input<string>[],
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource {
  const values = pulumi.all([settings, members]).apply(([tunnel, all]) => tunnelValues(tunnel, node.name, all));
  // A failed update keeps its old input, so without the count its revert would look like no change.
  const { count } = countOfChanges(
    `${name}-changes`,
    {},
    { parent: opts.parent, dependsOn: opts.dependsOn },
    values.apply((known) => digest(known)),
  );
  const input = { ...node, count, values, apiServers, port: settings.port };
  return actionCommand(name, { create: "ubuntu-tunnel", delete: "ubuntu-remove-tunnel", input, triggers }, opts);
}
