/** Lets a platform compare an edit with what is deployed, before the check. */
import { lookup } from "node:dns/promises";
import * as pulumi from "@pulumi/pulumi";
import { Deployed } from "../../src/model/deployed.ts";
import type { ValidationIssue } from "../../src/model/issues.ts";
import type { NodeSpec } from "../../src/model/machine.ts";
import { endpointFindings, type ReleasedAddress, takenNameIssues } from "../../src/platforms/edits.ts";
import { abortDeployment } from "../../src/pulumi/abort.ts";
import { isMocked } from "../../src/pulumi/engine.ts";
import { warnOnce } from "../../src/pulumi/errors.ts";
import { readState } from "../../src/pulumi/read-state.ts";
import { apiUrl, hostOf } from "../../src/util/network.ts";
import type { TalosConfig } from "../talos/config.ts";

const states = new WeakMap<TalosConfig, ReturnType<typeof readState>>();

/** The stack's state before this `up`. It is read once for each cluster. */
export function stateOf(config: TalosConfig): ReturnType<typeof readState> {
  const state = states.get(config) ?? readState(config.hasCheckpoint);
  states.set(config, state);
  return state;
}

/** The resources below a component, as they were before this `up`. */
export function deployedUnder(config: TalosConfig, component: pulumi.Resource): pulumi.Output<Deployed> {
  // As an Output, the URN would make a child that waits for the result depend on the component, and so on itself.
  const urn = new Promise<string>((resolve) => component.urn.apply(resolve));
  return stateOf(config).apply(async (read) => new Deployed(read(), await urn));
}

const resolve = (host: string): Promise<string[]> =>
  lookup(host, { all: true }).then(
    (found) => found.map(({ address }) => address),
    () => [],
  );

/** Aborts the deployment if `endpoint` leads to one of these. Without that setting the endpoint itself would change. */
export function checkEndpointKept(
  config: TalosConfig,
  released: pulumi.Output<ReleasedAddress[]>,
): pulumi.Output<void> {
  return pulumi.all([config.settings.endpoint, released]).apply(async ([endpoint, released]) => {
    if (!endpoint || released.length === 0) return;
    const { issues, warnings } = await endpointFindings(hostOf(apiUrl(endpoint)), released, resolve);
    warnOnce(...warnings);
    await abortDeployment(issues);
  });
}

/**
 * Refuses an edit of a machine's fixed settings. It compares them with the state before the check, and again with the
 * registered resource, which is all there is where the state cannot be read.
 */
export function checkFixedSettings<Outputs extends object>(
  config: TalosConfig,
  recorded: pulumi.Output<Outputs | undefined>,
  registered: { [Key in keyof Outputs]: pulumi.Output<NoInfer<Outputs>[Key]> },
  issuesOf: (outputs: Outputs) => ValidationIssue[],
): pulumi.Output<void> {
  // Mocks keep no state, and their made-up outputs would look like changes.
  const check = (outputs: unknown) => abortDeployment(outputs && !isMocked() ? issuesOf(outputs as Outputs) : []);
  config.beforeCheck.push(recorded.apply(check));
  return pulumi.output(registered).apply(check);
}

/**
 * Aborts the deployment if the platform already has machines of these names for this cluster, while the state has no
 * resource of these types. A preview does not ask, because it must work without the platform.
 */
export function checkNamesFree(
  deployed: pulumi.Output<Deployed>,
  types: string[],
  nodes: { spec: NodeSpec }[],
  listNames: () => Promise<string[]>,
): pulumi.Output<void> {
  return deployed.apply(async (known) => {
    const isFirst = known.isKnown && nodes.length > 0 && types.every((type) => known.all(type).size === 0);
    if (!isFirst || pulumi.runtime.isDryRun() || isMocked()) return;
    const taken = await listNames();
    await abortDeployment(takenNameIssues(nodes.map(({ spec }) => spec).filter(({ name }) => taken.includes(name))));
  });
}
