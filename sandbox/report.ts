/** What a rehearsal tells a person, and the files that it leaves for programs. */
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Rehearsal, Result } from "./rehearsal.ts";
import { table } from "./world/command-line.ts";
import type { Machine } from "./world/machine.ts";
import type { Action, Event, World } from "./world/world.ts";

const PHRASES: Record<Action, string> = {
  create: "machine created",
  configure: "config applied",
  bootstrap: "etcd bootstrapped",
  restore: "restored etcd from a snapshot",
  drain: "drained",
  upgrade: "Talos upgraded, rebooting",
  reboot: "rebooting",
  ready: "back and healthy",
  "leave-etcd": "left etcd",
  delete: "machine deleted or wiped",
  "upgrade-k8s": "Kubernetes upgraded",
  join: "joined Kubernetes",
  leave: "Node deleted",
};

const indent = (text: string): string => text.trimEnd().replace(/^/gm, "  ");

export const describeEvent = ({ node, action }: Event): string => `  ${node.padEnd(20)} ${PHRASES[action]}`;

function describeMachine(machine: Machine): string[] {
  const { config, system, ubuntu } = machine;
  const cluster = machine.cluster ?? ubuntu?.kubelet?.cluster;
  const node = cluster?.nodes.get(machine.nodeName);
  const joined =
    node && (cluster?.isReady(node) ? "Ready" : "NotReady") + (node.object.spec.unschedulable ? ", cordoned" : "");
  const state = machine.powered ? (joined ?? (config || system !== "talos" ? "not joined" : "maintenance")) : "off";
  const role = config?.get("machine.type") ?? (ubuntu ? "worker" : "-");
  return [
    machine.name,
    role,
    machine.platform,
    machine.addresses[0] ?? "",
    config ? machine.version : "-",
    node?.kubelet ?? "-",
    state,
  ];
}

function nodeTable(world: World, events: Event[]): string {
  const actionsOf = (name: string): string =>
    events
      .filter(({ node }) => node === name)
      .map(({ action }) => action)
      .join(", ") || "-";
  const rows = [...world.machines].map((machine) => [...describeMachine(machine), actionsOf(machine.name)]);
  const gone = [...new Set(events.map(({ node }) => node))].filter((name) => !rows.some(([row]) => row === name));
  const all = [...rows, ...gone.map((name) => [name, "-", "-", "-", "-", "-", "gone", actionsOf(name)])];
  all.sort((a, b) => (a[0] ?? "").localeCompare(b[0] ?? "", "en", { numeric: true }));
  return all.length > 0
    ? table([["NODE", "ROLE", "PLATFORM", "ADDRESS", "TALOS", "KUBERNETES", "STATE", "IN THIS STEP"], ...all], 2)
    : "";
}

function tally({ changes }: Result): string {
  const counts = ["create", "update", "replace", "delete"].map(
    (op) => [op, changes.filter((change) => change.op === op).length] as const,
  );
  return counts.flatMap(([op, count]) => (count > 0 ? [`${count} ${op}d`] : [])).join(", ") || "no change";
}

/** With `showsOutput`, what the command has printed is the result. */
export function describeResult(world: World, result: Result, showsOutput = false): string {
  const violations = result.violations.map((violation) => `Broken invariant: ${violation}`);
  if (showsOutput) return `\n${indent([result.output, ...violations].join("\n"))}`;
  const errors = result.errors.filter((error) => !/^(update|preview) failed$/.test(error));
  const failure = result.code === 0 ? [] : errors.length > 0 ? errors : [result.output];
  const parts = [
    result.ok || result.events.length > 0 ? nodeTable(world, result.events) : "",
    ...[...new Set(result.warnings)].map((warning) => `Warning: ${warning}`),
    ...result.notes
      .filter((note) => /new hardware|could not be reset|stays as it is|does not concern/.test(note))
      .map((note) => `Note: ${note}`),
    ...failure.map((error) => `Error: ${error.replace(/^exit status 1: running "[\w-]+":\n/, "")}`),
    ...violations,
    result.ok ? `Resources: ${tally(result)}.` : "",
  ];
  return parts
    .filter(Boolean)
    .map((part) => `\n${indent(part)}`)
    .join("\n");
}

/** Removes an earlier rehearsal's steps, and nothing else that the folder holds. */
export function clearOutput(folder: string): void {
  mkdirSync(folder, { recursive: true });
  const isStep = (name: string): boolean =>
    /^\d+$/.test(name) && readdirSync(join(folder, name)).includes("events.jsonl");
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory() && isStep(entry.name)) rmSync(join(folder, entry.name), { recursive: true });
  }
}

export async function writeStep(folder: string, rehearsal: Rehearsal, result: Result): Promise<void> {
  const { ok, code, violations, calls, minutes } = result;
  const write = (name: string, text: string): void => writeFileSync(join(folder, name), text);
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  mkdirSync(join(folder, "machines"), { recursive: true });
  write("events.jsonl", result.events.map((event) => `${JSON.stringify(event)}\n`).join(""));
  write("changes.json", json(result.changes));
  write("result.json", json({ ok, code, violations, calls: calls.length, minutes }));
  write("output.txt", result.output);
  write("stdout.txt", result.stdout);
  write("state.json", await rehearsal.exportState("--show-secrets"));
  if (result.wroteStackFile) {
    cpSync(rehearsal.stackFile, join(folder, "stack.yaml"));
    const patches = join(rehearsal.engine.folder, "patches");
    if (existsSync(patches)) cpSync(patches, join(folder, "patches"), { recursive: true });
  }
  for (const { config, name, platform } of rehearsal.world.machines) {
    if (config && platform !== "existing") write(`machines/${name}.yaml`, config.text);
  }
}
