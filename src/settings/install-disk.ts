/** The disk that Talos installs to, on a machine that has booted from another medium. */
import type { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import type { Data } from "../util/data.ts";
import { strictObject } from "./check.ts";
import { oneOf, stringMatching, text } from "./values.ts";

export const diskSettings = {
  /**
   * The disk that Talos is installed on, such as `/dev/nvme0n1`. Talos overwrites it. Set either this or
   * `installDiskSelector`. It cannot change after the node has joined.
   */
  installDisk: stringMatching(/^\/dev\/\S+$/, "a device such as /dev/sda").optional(),
  /**
   * Selects the install disk by its properties, which `talosctl get disks --insecure` shows. Use it instead of
   * `installDisk`. It cannot change after the node has joined.
   */
  installDiskSelector: strictObject({
    /** The disk's serial number. */
    serial: text.optional(),
    /** The disk's World Wide Identifier (WWID). */
    wwid: text.optional(),
    /** The disk's model. `*` matches any text. */
    model: text.optional(),
    /** The disk's size, or a condition such as `>= 500GB`. */
    size: text.optional(),
    /** The kind of disk. */
    type: oneOf("ssd", "hdd", "nvme", "sd").optional(),
    /** The disk's bus path. */
    busPath: text.optional(),
  })
    .refine((selector) => Object.keys(selector).length > 0, "at least one property of the disk, such as serial")
    .optional(),
};

type Choice = z.output<z.ZodObject<typeof diskSettings>>;

/** Requires a choice, because Talos' default, /dev/sda, may hold data. `fixed` is kept to detect a later change. */
export function planInstallDisk(
  { installDisk, installDiskSelector }: Choice,
  nodePath: string,
  issues: ValidationIssue[],
): { patch: Data; fixed: string } {
  const path = `${nodePath}.installDisk`;
  if (installDisk && installDiskSelector)
    issues.push({ path, message: `is ${installDisk}, and installDiskSelector is set too. Keep one.` });
  if (!installDisk && !installDiskSelector)
    issues.push({
      path,
      message: "is missing. Name the disk that Talos may overwrite, or set installDiskSelector.",
      missing: true,
    });
  const install = installDisk
    ? { disk: installDisk }
    : { disk: { $patch: "delete" }, diskSelector: installDiskSelector };
  return { patch: { machine: { install } }, fixed: installDisk ?? JSON.stringify(installDiskSelector) };
}
