/** The project's real program under the real engine, with the guest as its one Ubuntu machine. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { Refusal } from "../../../sandbox/data.ts";
import { Rehearsal } from "../../../sandbox/rehearsal.ts";
import { login, ssh } from "./guest.js";
import { MIRROR } from "./network.js";
import { scratch } from "./processes.js";

export const NODE = "gpu-1";
export const IMAGE = "lab.test/busybox:1";
export const [PREVIOUS, CURRENT] = ["v1.33.4", "v1.34.3"];

/** The remote Command that last ran for each action. */
export const declared = {};
let rehearsal;
let tamper;

async function live(script, { connection, stdin }) {
  declared[script.split(" ").at(-1)] = { script, connection, stdin };
  return ssh(connection, script, tamper(stdin)).catch((error) => {
    throw new Refusal(error.message);
  });
}

export const startStack = async (project) => (rehearsal = await Rehearsal.start("lab", project, live));
export const closeStack = () => rehearsal?.close();

/** Runs an action again as it was declared, or with other values for some of its variables. */
export function rerun(action, values = {}) {
  const { script, connection, stdin } = declared[action];
  return ssh(connection, script, withValues(stdin, values));
}

export const withValues = (stdin, values) =>
  Object.entries(values).reduce(
    (text, [name, value]) => text.replace(new RegExp(`^${name}=.*`, "m"), `${name}='${value}'`),
    stdin,
  );

/** `ubuntu` goes on top of the lab's settings, `node` on top of the machine's, `also` beside them, and `edit` alters what scripts get. */
export function tryUp({ node, edit = (stdin) => stdin, nodeMinutes = 1, mirror = MIRROR, also, ...ubuntu } = {}) {
  const { host, ...credentials } = login;
  const config = {
    existingKubeconfig: readFileSync(scratch("admin.kubeconfig"), "utf8"),
    nvidia: false,
    ...also,
    timeouts: { nodeMinutes },
    ubuntu: {
      ssh: credentials,
      ubuntuMirror: `${mirror}/ubuntu`,
      kubernetesRepository: `${mirror}/kubernetes`,
      nvidiaRepository: `${mirror}/nvidia`,
      nvidiaDriver: "580-server",
      pauseImage: IMAGE,
      // The guest lacks CAP_SYS_RESOURCE.
      containerdSettings: "restrict_oom_score_adj = true",
      allowUnsupported: true,
      nodes: { [NODE]: { address: host, labels: { team: "lab" }, taints: ["lab=true:NoSchedule"], ...node } },
      ...ubuntu,
    },
  };
  tamper = edit;
  rehearsal.use(stringify({ config }, { lineWidth: 0 }));
  return rehearsal.run("up", "--yes", "--skip-preview");
}

export async function up(settings) {
  const result = await tryUp({ nodeMinutes: 2, ...settings });
  assert.ok(result.ok, result.output);
  return result;
}
