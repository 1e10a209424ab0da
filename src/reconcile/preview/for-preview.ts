import { offlineTalosctl } from "../../clients/talosctl.ts";
import type { ResourceStates } from "../../model/deployed.ts";
import { messageOf } from "../../util/errors.ts";
import { PrivateFolder } from "../../util/private-folder.ts";
import { formatRefusal } from "../plan/plan.ts";
import type { DeclaredCluster } from "./declared.ts";
import { reportOffline } from "./offline.ts";
import { differenceLines, summariseNodes } from "./report.ts";

/** A refusal is only a warning here. The nodes may differ from the state, and a failed preview would stop the `up`. */
export async function describeForPreview(
  declared: DeclaredCluster,
  states: ResourceStates,
): Promise<{ text: string; warnings: string[] }> {
  try {
    const report = await PrivateFolder.during((folder) => reportOffline(declared, states, offlineTalosctl(folder)));
    const refusals = report.refusals.map((refusal) => `The \`up\` will be refused: ${formatRefusal(refusal)}`);
    const summary = summariseNodes(report).join(" ") || "No node is restarted.";
    const text = [summary, ...report.differences.flatMap(differenceLines)].join("\n");
    return { text, warnings: [...refusals, ...report.warnings] };
  } catch (error) {
    return { text: "", warnings: [`This preview cannot show what happens to the nodes: ${messageOf(error)}`] };
  }
}
