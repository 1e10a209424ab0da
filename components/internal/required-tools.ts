import * as pulumi from "@pulumi/pulumi";
import { isMocked } from "../../src/pulumi/engine.ts";
import { warnOnce } from "../../src/pulumi/errors.ts";
import { isOnPath } from "../../src/util/exec.ts";

/** Stops an `up` before it creates anything that it could not finish. A preview only warns, and mocks run no tool. */
export function requireTools(tools = ["talosctl", "kubectl"]): void {
  const missing = tools.filter((tool) => !isOnPath(tool));
  if (missing.length === 0 || isMocked()) return;
  const message = `\`pulumi up\` needs ${missing.join(" and ")} on the PATH. Install ${missing.length > 1 ? "them" : "it"} first.`;
  if (!pulumi.runtime.isDryRun()) throw new pulumi.RunError(message);
  warnOnce(missing.includes("talosctl") ? `${message} This preview does not validate the machine configs.` : message);
}
