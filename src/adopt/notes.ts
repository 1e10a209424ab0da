/** What a stack file cannot say about a node, although it does not stop the first `up`. */
import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import { OWN_FIELDS } from "../talos/adopted.ts";
import { type MachineConfig, textAt } from "../talos/config-change.ts";
import { type Data, valueAt } from "../util/data.ts";
import { leavesOf } from "../util/diff.ts";
import type { RunningNode } from "./settings.ts";

const IN_SETTINGS =
  /^(overlay\.(name|image)|customization(\.(extraKernelArgs|systemExtensions(\.officialExtensions)?))?)$/;

function imageNotes({ image, config }: RunningNode, schematicId: string): string[] {
  if (image.id === schematicId) return [];
  const atUpgrade = "The next upgrade installs an image that has only what the stack's settings specify.";
  if (image.schematic) {
    const lost = [...leavesOf(parse(image.schematic) as Data).keys()].filter((path) => !IN_SETTINGS.test(path));
    return lost.length > 0
      ? [`The image's schematic has ${lost.join(", ")}, for which there is no setting. ${atUpgrade}`]
      : [];
  }
  if (image.id)
    return [
      `The image's kernel arguments and overlay cannot be read from the node. ${atUpgrade} Before then, look up the schematic ${image.id} at the Image Factory, and set kernelArgs and overlay.`,
    ];
  const installer = textAt(config, "machine.install.image");
  return /^ghcr\.io\/siderolabs\/installer:/.test(installer)
    ? []
    : [`The image is not from the Image Factory. ${atUpgrade}`];
}

/** These differ on almost every node, and nobody would look for them in a patch. */
const UNREMARKABLE = /hostname|providerID|disk$|persist/;

/** `generated` is the node's config without its own values. */
export function notesOn(node: RunningNode, generated: MachineConfig, schematicId: string): string[] {
  const isCustom = textAt(node.config, "cluster.network.cni.name") === "custom";
  const kept = [...OWN_FIELDS, ...(isCustom ? ["cluster.network.cni"] : [])].filter((field) => {
    const [own, ours] = [node.config, generated].map(({ main }) => valueAt(main, field.split(".")));
    return !UNREMARKABLE.test(field) && !isDeepStrictEqual(own, ours);
  });
  return [
    ...imageNotes(node, schematicId),
    ...kept.map((field) => `${field} stays as it is on the node. It is not in the stack, so new nodes do not get it.`),
  ];
}
