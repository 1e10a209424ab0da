/** Asks one node for its versions, its config and its health. */
import type { TalosClient } from "../../clients/talos.ts";
import { hasSchematic, withOwnValues } from "../../talos/adopted.ts";
import { type MachineConfig, withMachineFields } from "../../talos/config-change.ts";
import { encryptionProblems, usesEncryption } from "../../talos/encryption.ts";
import { linkOf } from "../../talos/network.ts";
import { withHint } from "../../util/errors.ts";
import { desiredConfig, type TalosContext } from "../context.ts";
import { hardwareNotice } from "../plan/hardware.ts";
import { isKnown, type ObservedNode, type Probe } from "../state.ts";
import { compareConfigs } from "./compare.ts";
import { healthOf } from "./health.ts";
import { identify, identifyAtFirstContact, unreachable } from "./identify.ts";
import { linkProblems, staticLinkOf } from "./links.ts";

/**
 * A reinstalled machine waits at its maintenance address. DHCP may have given that address to any other machine, so
 * only maintenance mode counts there, and only if this machine is not the one that has joined.
 */
async function isReinstalled(talos: TalosClient, { desired, kubeNode, dial }: ObservedNode): Promise<boolean> {
  if (!desired || desired.firstContact === dial) return false;
  if (kubeNode?.record && kubeNode.record.machineId === desired.machineId) return false;
  return (await identifyAtFirstContact(talos, desired)).kind === "maintenance";
}

/** A machine is asked for its links and volumes only if its desired config makes them matter. */
async function misfitsOf(talos: TalosClient, node: ObservedNode, active: MachineConfig, desired: MachineConfig) {
  const link = node.desired && staticLinkOf(node.desired, desired);
  const isNewLink = link !== undefined && link !== linkOf(active, node.address);
  const isEncrypted = usesEncryption(active) || usesEncryption(desired);
  return [
    ...(isNewLink ? linkProblems(link, await talos.links(node)) : []),
    ...(isEncrypted ? encryptionProblems(active, desired, await talos.volumes(node)) : []),
  ];
}

/** An adopted node counts as having the desired schematic if its image has the same content. */
async function schematicOf(talos: TalosClient, node: ObservedNode): Promise<string | undefined> {
  const { adopted, schematic } = node.desired ?? {};
  if (!adopted) return talos.schematic(node);
  const image = await talos.image(node);
  // An id that is the desired one needs no comparison, and an older image could not prove its kernel arguments.
  return image.id !== schematic && hasSchematic(image, adopted.schematic) ? schematic : image.id;
}

async function statusOf(context: TalosContext, node: ObservedNode, rendered?: MachineConfig): Promise<Probe> {
  const { talos } = context;
  const { active, stored } = await talos.configs(node);
  if (!active.main.machine) return { kind: "unreachable", reason: "its config cannot be read" };
  const { stage, problems } = await healthOf(context, node);
  const version = await talos.version(node);
  const schematic = await schematicOf(talos, node);
  let desired = rendered && node.desired?.isPartial ? withMachineFields(rendered, active) : rendered;
  const runsDesiredImage = version === context.input.talosVersion && schematic === node.desired?.schematic;
  if (desired && node.desired?.adopted) desired = withOwnValues(desired, active, runsDesiredImage);
  const compared = compareConfigs({ active, stored }, desired, version);
  return {
    ...compared,
    kind: "reachable",
    stage,
    problems,
    version,
    schematic,
    ignoresKernelArgs: compared.ignoresKernelArgs && (await talos.bootsWithGrub(node)),
    misfits: desired ? await misfitsOf(talos, node, active, desired) : [],
    hasEtcdData: false,
    bootId: hardwareNotice(node.kubeNode, node.desired) && (await talos.bootId(node)),
  };
}

async function probeOnce(context: TalosContext, node: ObservedNode): Promise<Probe> {
  const identity = await identify(context.talos, node);
  if (identity.kind === "unreachable" && (await isReinstalled(context.talos, node))) return { kind: "maintenance" };
  if (identity.kind !== "reachable") return identity;
  const { name, desired } = node;
  const hint = (reason: string): string => `${name}: its config cannot be rendered: ${reason}`;
  const config = desired && (await withHint(hint, () => desiredConfig(context, desired)));
  return statusOf(context, node, config).catch(unreachable);
}

/** A node that the cluster knows is asked twice, so that one lost packet does not make it count as dead. */
export async function probeNode(context: TalosContext, node: ObservedNode): Promise<Probe> {
  if (!node.dial) return { kind: "unreachable", reason: "its machine does not exist yet" };
  const first = await probeOnce(context, node);
  if (first.kind !== "unreachable" || !isKnown(node)) return first;
  await context.clock.sleep(node.kubeNode?.ready ? 20 : 5);
  return probeOnce(context, node);
}
