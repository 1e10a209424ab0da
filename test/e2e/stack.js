// A stack of this project under the `pulumi` on the PATH, with its state in a folder of its own.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { parse, stringify } from "yaml";

const ROOT = resolve(import.meta.dirname, "../..");

/** Pulumi starts each plugin in a process group of its own, so one signal would not reach them. */
function killWithChildren(pid) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" }).trim().split("\n");
  const processes = rows.map((row) => row.trim().split(/\s+/).map(Number));
  const family = new Set([pid]);
  for (const member of family) for (const [child, parent] of processes) if (parent === member) family.add(child);
  // Some may have ended since.
  spawn("kill", ["-KILL", ...[...family].map(String)], { stdio: "ignore" });
}

export class Stack {
  #file;

  constructor(folder) {
    this.folder = folder;
    this.#file = join(folder, "Pulumi.e2e.yaml");
  }

  async open() {
    const manifest = parse(readFileSync(join(ROOT, "Pulumi.yaml"), "utf8"));
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.folder, "Pulumi.yaml"), stringify({ ...manifest, main: join(ROOT, manifest.main) }));
    if (!existsSync(this.#file)) await this.succeed("stack", "init", "e2e");
  }

  get #env() {
    return { ...process.env, PULUMI_BACKEND_URL: `file://${this.folder}`, PULUMI_CONFIG_PASSPHRASE: "e2e" };
  }

  /** Runs the `talos-anywhere` command on this stack. */
  async command(...args) {
    const words = [join(ROOT, "cli.js"), ...args, "--stack", "e2e"];
    const child = spawn(process.execPath, words, {
      cwd: this.folder,
      env: this.#env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [output, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
    console.log(output);
    return { code, output };
  }

  /** `killed` is a promise. When it resolves, the command and all that it has started die at once. */
  async run(args, killed) {
    const env = this.#env;
    const stack = args[1] === "init" ? [] : ["--stack", "e2e"];
    const child = spawn("pulumi", [...args, ...stack, "--non-interactive", "--color=never"], { cwd: this.folder, env });
    void killed?.then(() => killWithChildren(child.pid));
    const start = Date.now();
    const lines = [];
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on("line", (line) => {
        lines.push(line);
        const time = `${Math.round((Date.now() - start) / 1000)} s`.padStart(7);
        // A stack's outputs are secrets.
        if (args[0] !== "stack" && line.trim() && !line.startsWith("@ ")) console.log(time, line);
      });
    }
    const [code] = await once(child, "close");
    return { ok: code === 0, output: lines.join("\n") };
  }

  async succeed(...args) {
    const { ok, output } = await this.run(args);
    assert.ok(ok, `pulumi ${args.join(" ")} failed:\n${output.slice(-3000)}`);
    return output;
  }

  get config() {
    return parse(readFileSync(this.#file, "utf8")).config;
  }

  write(config) {
    const file = { ...parse(readFileSync(this.#file, "utf8")), config };
    writeFileSync(this.#file, stringify(file, { aliasDuplicateObjects: false }));
  }

  async saveCredentials() {
    const outputs = JSON.parse(await this.succeed("stack", "output", "--json", "--show-secrets"));
    for (const name of ["kubeconfig", "talosconfig"])
      writeFileSync(join(this.folder, name), outputs[name], { mode: 0o600 });
  }
}
