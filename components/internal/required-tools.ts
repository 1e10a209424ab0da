import * as pulumi from "@pulumi/pulumi";
import { isOnPath } from "../../src/util/exec.ts";

const warned = new Set<string>();

/** Stops an `up` before it creates anything that it could not finish. A preview goes on with a warning. */
export function requireTools(tools = ["talosctl", "kubectl"]): void {
  const missing = tools.filter((tool) => !isOnPath(tool));
  if (missing.length === 0) return;
  const message = `\`pulumi up\` needs ${missing.join(" and ")} on the PATH. Install ${missing.length > 1 ? "them" : "it"} first.`;
  if (!pulumi.runtime.isDryRun()) throw new pulumi.RunError(message);
  if (!warned.has(message))
    void pulumi.log.warn(missing.includes("talosctl") ? `${message} This preview validates no config.` : message);
  warned.add(message);
}
