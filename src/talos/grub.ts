/** A machine that boots with GRUB uses its image's kernel arguments only if its config says so. */
import type { NodeSpec } from "../model/machine.ts";
import { minor } from "../model/versions.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { kernelArgsOf } from "./image.ts";

export const IMAGE_KERNEL_ARGS = JSON.stringify({ machine: { install: { grubUseUKICmdline: true } } });

/** The first Talos minor that knows this key, and the first contract that sets it by default. */
export const IMAGE_KERNEL_ARGS_SINCE = 12;

/** The patch that makes GRUB use a node's `kernelArgs`, or a warning if no patch can. */
export function planGrub(
  settings: TalosSettings,
  node: NodeSpec,
  contract: string,
  userPatches: string[],
): { patches: string[]; warnings: string[] } {
  const isAffected = !node.uefi && !node.secureBoot && kernelArgsOf(settings, node).length > 0;
  if (!isAffected || minor(`${contract}.0`) >= IMAGE_KERNEL_ARGS_SINCE) return { patches: [], warnings: [] };
  const warn = (why: string) => ({
    patches: [],
    warnings: [`kernelArgs does not reach machines that boot with GRUB, as those with a BIOS do: ${why}`],
  });
  if (minor(settings.talosVersion) < IMAGE_KERNEL_ARGS_SINCE)
    return warn(`the installer of Talos ${settings.talosVersion} drops the arguments. Raise talosVersion to v1.12.`);
  // Talos refuses a config with both keys.
  if (userPatches.some((patch) => patch.includes("extraKernelArgs")))
    return warn("a patch sets machine.install.extraKernelArgs, which replaces them. Move its arguments to kernelArgs.");
  return { patches: [IMAGE_KERNEL_ARGS], warnings: [] };
}
