/** `talos-anywhere plan` runs a preview, whose events hide every secret. So the components hand it what they declare. */
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { PLAN_VARIABLE } from "../../src/protocol/environment.ts";

export const isRunByPlan = (): boolean => pulumi.runtime.isDryRun() && Boolean(process.env[PLAN_VARIABLE]);

/** The command has made the folder, which only this user can read, and removes it when it ends. */
export function handOver(kind: "cluster" | "ubuntu", declared: object): void {
  const file = join(process.env[PLAN_VARIABLE] ?? "", `${randomUUID()}.${kind}`);
  writeFileSync(file, JSON.stringify(declared), { mode: 0o600 });
}
