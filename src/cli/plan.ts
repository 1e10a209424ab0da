/** `talos-anywhere plan`: what the next `up` will do. */
import { existsSync, readFileSync, statSync } from "node:fs";
import { PLAN_VARIABLE, STACK_FILE_VARIABLE } from "../protocol/environment.ts";
import { UserError } from "../util/errors.ts";
import { PrivateFolder } from "../util/private-folder.ts";
import type { ClusterOptions } from "./cluster.ts";
import { requireTools, Stack } from "./stack.ts";

export interface PlanOptions extends ClusterOptions {
  live?: boolean;
  markdown?: boolean;
  json?: boolean;
}

/** Pulumi may write to the file that it is given, so it gets a copy. */
function copyOf(file: string, folder: PrivateFolder): string {
  if (existsSync(file) && statSync(file).isFile()) return folder.write(readFileSync(file));
  throw new UserError(`${JSON.stringify(file)} is not a file. Give the path of a stack file.`);
}

export function plan(file: string | undefined, options: PlanOptions): Promise<number> {
  requireTools("pulumi", "talosctl", ...(options.live ? ["kubectl"] : []));
  return PrivateFolder.during(async (folder) => {
    const copy = file === undefined ? undefined : copyOf(file, folder);
    const [stack, handedOver] = [await Stack.open(options), folder.folder()];
    const env = { [PLAN_VARIABLE]: handedOver, ...(copy && { [STACK_FILE_VARIABLE]: copy }) };
    const previewing = stack.preview(env, copy);
    // The rest is read and loaded while the preview runs.
    const [states, { planStack }, format] = await Promise.all([
      stack.read(),
      import("./plan/stack-plan.ts"),
      import("./plan/format.ts"),
    ]).finally(() => previewing);
    const found = await planStack({ preview: await previewing, states, handedOver, folder }, options);
    console.log(
      options.json ? format.asJson(found) : options.markdown ? format.asMarkdown(found) : format.asText(found),
    );
    return found.refusals.length > 0 ? 1 : 0;
  });
}
