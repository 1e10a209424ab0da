/** A machine that boots with GRUB takes the kernel arguments in its image only if its config says so. */
import type { NodeSpec } from "../model/machine.ts";
import { minor } from "../model/versions.ts";
import type { TalosSettings } from "../settings/talos.ts";
import { kernelArgsOf } from "./image.ts";

export const IMAGE_KERNEL_ARGS = JSON.stringify({ machine: { install: { grubUseUKICmdline: true } } });

/** The first Talos that knows the key, and the first contract that sets it. */
export const IMAGE_KERNEL_ARGS_SINCE = 12;

/** The patches that bring a node's `kernelArgs` to GRUB, or else a warning that nothing can. */
export function planGrub(
  settings: TalosSettings,
  node: NodeSpec,
  contract: string,
  userPatches: string[],
): { patches: string[]; warning?: string } {
  const isConcerned = !node.uefi && !node.secureBoot && kernelArgsOf(settings, node).length > 0;
  if (!isConcerned || minor(`${contract}.0`) >= IMAGE_KERNEL_ARGS_SINCE) return { patches: [] };
  const warn = (why: string): { patches: string[]; warning: string } => ({
    patches: [],
    warning: `kernelArgs does not reach machines that boot with GRUB, as those with a BIOS do: ${why}`,
  });
  if (minor(settings.talosVersion) < IMAGE_KERNEL_ARGS_SINCE)
    return warn(`the installer of Talos ${settings.talosVersion} drops the arguments. Raise talosVersion to v1.12.`);
  // Talos refuses a config with both keys.
  if (userPatches.some((patch) => patch.includes("extraKernelArgs")))
    return warn("a patch sets machine.install.extraKernelArgs, which replaces them. Move its arguments to kernelArgs.");
  return { patches: [IMAGE_KERNEL_ARGS] };
}
