/** Image Factory schematics, and the images that it builds from them. */
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit/array";
import { parse, stringify } from "yaml";
import type { NodeSpec } from "../model/machine.ts";

const FACTORY = "https://factory.talos.dev";

/** Its service waits for a virtio port, and Talos does not finish booting until it has started. */
export const GUEST_AGENT = "siderolabs/qemu-guest-agent";

interface Customization {
  extensions: string[];
  kernelArgs: string[];
}

/** The driver and the toolkit must come from one branch, so a user's choice of either decides the other. */
function nvidiaExtensions(chosen: string[]): string[] {
  const branch = chosen.some((name) => /nvidia.*-lts$/.test(name)) ? "lts" : "production";
  const hasDriver = chosen.some((name) => name.includes("nonfree-kmod-nvidia"));
  const toolkit = `siderolabs/nvidia-container-toolkit-${branch}`;
  return hasDriver ? [toolkit] : [toolkit, `siderolabs/nvidia-open-gpu-kernel-modules-${branch}`];
}

/** Sorted, because the order changes the schematic's id and would start an upgrade. */
export function extensionsOf(cluster: Customization, node: NodeSpec): string[] {
  // No EC2 instance has the guest agent's port.
  const shared = cluster.extensions.filter((name) => name !== GUEST_AGENT || node.imagePlatform !== "aws");
  const chosen = [...shared, ...node.extensions];
  return uniq([...chosen, ...(node.gpu ? nvidiaExtensions(chosen) : [])]).sort();
}

/** How the kernel reads its arguments: the last of a name wins, and `hugepages` applies to the size before it. */
function meaningOf(args: string[]): Map<string, string> {
  let size = "";
  return new Map(
    args.map((arg) => {
      if (arg.startsWith("hugepagesz=")) size = arg;
      return [arg.replace(/=.*/, "") + (arg.startsWith("hugepages=") ? size : ""), arg];
    }),
  );
}

/** The cluster's arguments, then the node's. Repeats are dropped unless that changes their meaning. */
export function kernelArgsOf(cluster: Customization, node: NodeSpec): string[] {
  const all = [...cluster.kernelArgs, ...node.kernelArgs];
  return isDeepStrictEqual(meaningOf(uniq(all)), meaningOf(all)) ? uniq(all) : all;
}

export function schematicOf(cluster: Customization, node: NodeSpec): string {
  const officialExtensions = extensionsOf(cluster, node);
  const extraKernelArgs = kernelArgsOf(cluster, node);
  const customization = {
    ...(extraKernelArgs.length > 0 && { extraKernelArgs }),
    ...(officialExtensions.length > 0 && { systemExtensions: { officialExtensions } }),
  };
  const { image, name, options = {} } = node.overlay ?? {};
  // The factory writes a map's keys in order, and leaves an empty one out.
  const sorted =
    Object.keys(options).length > 0 ? (parse(stringify(options, { sortMapEntries: true })) as object) : undefined;
  const overlay = node.overlay && { image, name, options: sorted };
  return stringify({ overlay, customization }, { indent: 4, lineWidth: 0, version: "1.1" });
}

/** The Image Factory's id of a schematic is the digest of its text. */
export const idOfSchematic = (schematic: string): string => createHash("sha256").update(schematic).digest("hex");

interface Source {
  talosVersion: string;
  imageFactory?: string;
}

export function installerImage(
  { talosVersion, imageFactory = FACTORY }: Source,
  node: NodeSpec,
  schematicId: string,
): string {
  const name = `${node.imagePlatform ?? "metal"}-installer${node.secureBoot ? "-secureboot" : ""}`;
  return `${imageFactory.replace("https://", "")}/${name}/${schematicId}:${talosVersion}`;
}

/** `file` is the factory's name for the image, such as `nocloud-amd64.qcow2`. */
export const diskImageUrl = (
  { talosVersion, imageFactory = FACTORY }: Source,
  schematicId: string,
  file: string,
): string => `${imageFactory}/image/${schematicId}/${talosVersion}/${file}`;
