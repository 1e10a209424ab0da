/** What happens to a machine before the Talos provider sends its first config. */
import { minor } from "../../model/versions.ts";
import type { Delivery, DesiredNode } from "../../protocol/payloads.ts";
import { patchConfig, ToolError } from "../../util/exec.ts";
import { type Session, wantedConfig } from "../context.ts";
import { foreignMachine } from "../plan/identity.ts";
import { describeContact, isControlPlane, isWithoutApi } from "../state.ts";
import { explaining, report, Stop, waitUntil } from "../wait.ts";
import { identify, inParallel, maintenanceTarget } from "./observe.ts";

const BOOT_MINUTES = 3;

/** It is the Talos that a machine has booted that reads its first config, and only it knows the machine's disks. */
async function rejection(session: Session, node: DesiredNode): Promise<string | undefined> {
  const { talos, input } = session;
  const version = await talos.versionInMaintenance(node.firstContact);
  const remedy = "Rebuild it with `pulumi up --replace`, or leave it out of the stack for one `up`.";
  // A refused `up` may have created it, and from its Talos there is no way back once it has joined.
  if (node.arrival === "created" && minor(version) > minor(input.talosVersion))
    return `${node.name} was created with Talos ${version}, ahead of talosVersion. ${remedy}`;
  const isOlder = minor(version) < minor(input.talosVersion);
  if (node.arrival === "created" && !isOlder) return undefined;
  const config = await wantedConfig(session, node);
  try {
    await talos.applyFirstConfig(node.firstContact, config, "dry-run");
    return undefined;
  } catch (error) {
    if (!(error instanceof ToolError) || /code = Unavailable|no answer/.test(error.output)) throw error;
    const advice = isOlder
      ? `Start it from an image of Talos ${input.talosVersion}.`
      : `Correct ${node.path}; \`talosctl get disks --insecure --nodes ${node.firstContact}\` lists its disks.`;
    return `${node.name} has booted Talos ${version}, which rejects its config (${error.message}). ${advice}`;
  }
}

async function checkNewcomer(session: Session, node: DesiredNode, unfinished: boolean): Promise<string | undefined> {
  const { talos } = session;
  const { name, firstContact } = node;
  let problem: string | undefined;
  const ask = async (): Promise<string | void> => {
    // An earlier run may have configured it, which moved it to its final address.
    const final = await identify(talos, node);
    // A worker has no Talos API until it reaches a control plane, and a VIP leads to none before the bootstrap.
    if (final.kind === "ours" || (unfinished && !isControlPlane(node) && isWithoutApi(final))) return;
    const contact = firstContact === node.dial ? final : await identify(talos, maintenanceTarget(node));
    if (contact.kind === "silent") return contact.reason;
    if (contact.kind === "maintenance") problem = await rejection(session, node);
    if (contact.kind === "foreign") problem = foreignMachine(name, firstContact);
    if (contact.kind === "other-node")
      problem = `${name}: ${describeContact({ contact, dial: firstContact })}. Correct the address.`;
  };
  try {
    await waitUntil(`a machine at ${firstContact}`, BOOT_MINUTES, ask);
    return problem;
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    // One that the stack has created may only be slow.
    if (node.arrival === "created") return undefined;
    return `${name}: ${error.message}. Boot it into Talos maintenance mode, or correct its address.`;
  }
}

/**
 * Why some of these machines cannot take their first config. The provider would try for ten minutes, and say little.
 * `unfinished` means that an earlier `up` may have sent configs, and ended before the bootstrap.
 */
export async function newcomerRefusals(session: Session, nodes: DesiredNode[], unfinished: boolean): Promise<string[]> {
  const waiting = nodes.filter(({ arrival }) => arrival !== "user-data");
  const reasons = await inParallel.map(waiting, (node) => checkNewcomer(session, node, unfinished));
  return reasons.filter((reason) => reason !== undefined);
}

/**
 * Brings a machine from its maintenance address to its own. It drops the former as soon as it has its config,
 * sometimes before it has replied, and the provider would then wait there in vain.
 */
export async function deliverFirstConfig({ talos, kube, input, folder }: Session<Delivery>): Promise<void> {
  const { node, machineId, baseConfig, patches } = input;
  const known = await kube.node(node.name).catch(() => undefined);
  // The maintenance address of a node that has joined may belong to any machine by now.
  if (known?.record?.machineId === machineId) return;
  const config = await patchConfig(folder, baseConfig, patches);
  const explain = (reason: string): string =>
    `${reason}\nCheck that it is in maintenance mode at ${node.firstContact}, and that its interface and address are right. Then run \`pulumi up\` again.`;
  const attempt = async (): Promise<string | void> => {
    const final = await identify(talos, node);
    if (final.kind === "ours") return;
    const waits = (await identify(talos, maintenanceTarget(node))).kind === "maintenance";
    if (isWithoutApi(final)) return waits ? `another machine has ${node.dial}` : undefined;
    if (waits && final.kind === "silent") {
      report(`${node.name}: sending its first config to ${node.firstContact}`);
      await talos.applyFirstConfig(node.firstContact, config, "apply");
    }
    return describeContact({ contact: final, dial: node.dial });
  };
  await explaining(explain, () =>
    waitUntil(`${node.name} to move to ${node.dial}`, input.timeouts.nodeMinutes, attempt),
  );
}
