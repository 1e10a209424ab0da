// `npm run test:e2e`: the product with nothing simulated, on the machines of an inventory file.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Cluster } from "./cluster.js";
import { readInventory } from "./inventory.js";
import { SCENARIOS } from "./scenarios.js";
import { Stack } from "./stack.js";

const USAGE = `Usage: npm run test:e2e -- INVENTORY --wipe [--keep DIR] [SCENARIO...]

This test needs four spare machines in Talos maintenance mode, and pulumi, talosctl and kubectl on the PATH.
INVENTORY is a file with their addresses, disks and power commands; copy test/e2e/inventory.example.yaml.

  --wipe       agrees that the test ERASES the install disk of each machine
  --keep DIR   keeps the stack in DIR and leaves the cluster running, for the next run with that DIR

The scenarios, all of which run by default:
${Object.keys(SCENARIOS)
  .map((name) => `  ${name}`)
  .join("\n")}`;

function parseCommandLine() {
  const options = { wipe: { type: "boolean" }, keep: { type: "string" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [file, ...names] = positionals;
  // npm runs scripts in the project's root, wherever it was called.
  const from = (path) => resolve(process.env.INIT_CWD ?? ".", path);
  if (!file || !existsSync(from(file))) throw new Error(`${file ? `${file} does not exist.\n\n` : ""}${USAGE}`);
  const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
  if (unknown) throw new Error(`${unknown} is not a scenario.\n\n${USAGE}`);
  const inventory = readInventory(from(file));
  const warning = `This test ERASES the machines at ${inventory.machines.map(({ address }) => address).join(", ")}.`;
  if (!values.wipe) throw new Error(`${warning} Add --wipe to agree.`);
  console.log(warning);
  return {
    inventory,
    names: names.length > 0 ? names : Object.keys(SCENARIOS),
    keep: values.keep && from(values.keep),
  };
}

async function runScenarios({ inventory, names, keep }) {
  const stack = new Stack(keep ?? mkdtempSync(join(tmpdir(), "talos-anywhere-e2e-")));
  const cluster = new Cluster(inventory, stack);
  const results = [];
  try {
    await stack.open();
    for (const name of names) {
      console.log(`\n=== ${name}`);
      await SCENARIOS[name].given(cluster);
      const start = Date.now();
      const note = await SCENARIOS[name].run(cluster);
      results.push(`${name} passed in ${Math.round((Date.now() - start) / 1000)} s${note ? `; ${note}` : ""}`);
      console.log(results.at(-1));
    }
    if (keep) return;
    await cluster.destroy();
    rmSync(stack.folder, { recursive: true });
  } catch (error) {
    // The machines stay as they are, to be looked at. Only this stack has the keys that reset them.
    console.error(error);
    results.push(
      `FAILED. The stack is in ${stack.folder}. To reset the machines, run this there:\n` +
        "PULUMI_BACKEND_URL=file://. PULUMI_CONFIG_PASSPHRASE=e2e pulumi destroy --stack e2e",
    );
    process.exitCode = 1;
  } finally {
    console.log(`\n${results.join("\n")}`);
  }
}

let request;
try {
  request = parseCommandLine();
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
await runScenarios(request);
