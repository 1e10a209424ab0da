/** Asks the machines that still need their first config whether they would accept it. */
import { minor } from "../../model/versions.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import { ToolError } from "../../util/errors.ts";
import { desiredConfig, type TalosContext } from "../context.ts";
import { isControlPlane, isWithoutApi, type NewMachine } from "../state.ts";
import { passesWithin } from "../wait.ts";
import { identify, identifyAtFirstContact, inParallel, unreachable } from "./identify.ts";
import { linkProblems, staticLinkOf } from "./links.ts";

const BOOT_MINUTES = 3;

/** The Talos that a machine has booted is the one that reads the first config, and only it knows the machine's disks. */
async function rejectionOf(context: TalosContext, node: DesiredNode, version: string): Promise<string | undefined> {
  // A machine that the stack has created from a current image has the disks that its config names.
  if (node.arrival === "created" && minor(version) >= minor(context.input.talosVersion)) return undefined;
  const { text } = await desiredConfig(context, node);
  try {
    await context.talos.applyFirstConfig(node.firstContact, text, "dry-run");
  } catch (error) {
    if (!(error instanceof ToolError) || /code = Unavailable|no answer/.test(error.output)) throw error;
    return error.message;
  }
}

/** Talos accepts a config with a link or an install disk that does not exist, and is then out of reach. */
async function misfitsOf(context: TalosContext, node: DesiredNode): Promise<string[]> {
  const { talos } = context;
  if (node.arrival !== "booted") return [];
  const config = await desiredConfig(context, node);
  const link = staticLinkOf(node, config);
  const problems = link ? linkProblems(link, await talos.linksInMaintenance(node.firstContact)) : [];
  // The list of disks has no symbolic links.
  const disk = /^\/dev\/\w+$/.exec(node.fixed.installDisk ?? "")?.[0];
  const disks = disk ? await talos.disksInMaintenance(node.firstContact) : [];
  if (disk && !disks.includes(disk))
    problems.push(`has the installDisk ${disk}, but the machine has only ${disks.join(", ")}`);
  return problems;
}

async function inspect(context: TalosContext, node: DesiredNode, mayBeConfigured: boolean): Promise<NewMachine> {
  const { talos } = context;
  // An earlier run may have sent the config, which moved the machine to its own address.
  const own = await identify(talos, node);
  // A worker has no Talos API until it reaches a control plane, and a VIP leads to none before the bootstrap.
  const waitsForBootstrap = mayBeConfigured && !isControlPlane(node) && isWithoutApi(own);
  if (own.kind === "reachable" || waitsForBootstrap) return { node, identity: { kind: "reachable" } };
  const identity = node.firstContact === node.dial ? own : await identifyAtFirstContact(talos, node);
  if (identity.kind !== "maintenance") return { node, identity };
  const version = await talos.versionInMaintenance(node.firstContact);
  const rejection = await rejectionOf(context, node, version);
  return { node, identity, version, rejection, misfits: await misfitsOf(context, node) };
}

/** Waits for machines that are still booting. `mayBeConfigured`: an earlier `up` may have ended before the bootstrap. */
export function observeNewMachines(
  context: TalosContext,
  nodes: DesiredNode[],
  mayBeConfigured: boolean,
): Promise<NewMachine[]> {
  const inMaintenance = nodes.filter(({ arrival, firstContact }) => arrival !== "user-data" && firstContact);
  return inParallel.map(inMaintenance, async (node) => {
    let found: NewMachine = { node, identity: { kind: "reachable" } };
    await passesWithin(context, `a machine at ${node.firstContact}`, BOOT_MINUTES, async () => {
      found = await inspect(context, node, mayBeConfigured).catch((error) => ({ node, identity: unreachable(error) }));
      if (found.identity.kind === "unreachable") return found.identity.reason;
    });
    return found;
  });
}
