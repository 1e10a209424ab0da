import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { after, describe, test } from "node:test";
import ts from "typescript";
import { PROJECT_ROOT } from "../../sandbox/rehearsal.ts";
import { commands } from "./commands.js";
import { EXAMPLES, outputs } from "./programs.js";
import { addTypeTests, createProject, ES_MODULE, gitUrl, run, snapshot, STOCK, tarball } from "./project.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "package-")));
// Much quicker than rmSync on two node_modules.
after(() => run(tmpdir(), "rm", "-rf", folder));
const repository = await snapshot(join(folder, "repository"));

/** The installed package, as its files' contents by path. */
function installed(project) {
  const root = join(project, "node_modules/talos-anywhere");
  const paths = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(root, join(parentPath, name)))
    .filter((path) => !path.startsWith("node_modules/"));
  return new Map(paths.sort().map((path) => [path, readFileSync(join(root, path), "utf8")]));
}

/** What an editor shows for each key of the `Cluster` in an example. */
function hovers(project) {
  const file = join(project, "examples/application/index.ts");
  const { compilerOptions } = JSON.parse(readFileSync(join(project, "tsconfig.json"), "utf8"));
  const program = ts.createProgram([file], ts.convertCompilerOptionsFromJson(compilerOptions, project).options);
  const checker = program.getTypeChecker();
  const shown = {};
  const visit = (node) => {
    if (ts.isPropertyAssignment(node)) {
      const type = checker.getContextualType(node.parent)?.getNonNullableType();
      const property = (type?.types ?? [type]).map((member) => member?.getProperty(node.name.text)).find(Boolean);
      shown[node.name.text] ??= property && ts.displayPartsToString(property.getDocumentationComment(checker));
    }
    ts.forEachChild(node, visit);
  };
  visit(program.getSourceFile(file));
  return shown;
}

async function checkInstallation(t, project) {
  await t.test("there is one copy of @pulumi/pulumi", async () => {
    const copies = await run(project, "npm", "ls", "--all", "--parseable", "@pulumi/pulumi");
    assert.equal(copies.trim(), join(project, "node_modules/@pulumi/pulumi"));
  });

  await t.test("the package holds the build, the patches and the scripts, and nothing else", () => {
    const shipped =
      /^(dist\/(components|src)\/.+\.(js|d\.ts)|(dist\/sandbox|patches|machine-scripts)\/.+|(run|cli)\.js|(package|stack\.schema)\.json|README\.md|LICENSE)$/;
    for (const [path, content] of installed(project)) {
      assert.match(path, shipped);
      const isProduct = /^dist\/(components|src)\//.test(path) && path !== "dist/src/cli/rehearse.js";
      if (isProduct) assert.doesNotMatch(content, /\/sandbox\/|REHEARSAL_|node:test/, path);
    }
  });

  await t.test("an editor describes the settings", () => {
    const shown = hovers(project);
    for (const key of ["talosVersion", "proxmox", "apiToken", "gateway", "role", "host", "address"])
      assert.ok(shown[key], key);
  });

  await t.test("the examples compile, as do each release's examples and exports, and mistakes do not", async () => {
    addTypeTests(project);
    await run(project, process.execPath, "node_modules/typescript/bin/tsc", "--noEmit");
  });
}

// Both routes give the same files, as the last test shows, so each kind of project is tried with one of them.
const projects = {};

describe("installed outside the checkout", { concurrency: true }, () => {
  test("from `npm pack`, in a stock project", async (t) => {
    const project = (projects.packed = await createProject(join(folder, "stock"), STOCK, await tarball(repository)));
    await checkInstallation(t, project);
    await t.test("under ts-node, with Outputs as ids and secrets", (t) => outputs(t, project));
    await t.test("every command, for components that are composed by hand", () => commands(project));
  });

  test("from a git URL, in an ES module project", async (t) => {
    const project = (projects.cloned = await createProject(join(folder, "module"), ES_MODULE, gitUrl(repository)));
    await checkInstallation(t, project);
    for (const name of readdirSync(join(PROJECT_ROOT, "examples")))
      await t.test(`examples/${name}`, (t) => EXAMPLES[name](t, project));
    await t.test("a Proxmox cluster needs no SDK of another platform, and so no plugin of one", async (t) => {
      await run(join(project, "node_modules/@pulumi"), "rm", "-r", "aws", "hcloud", "tls");
      await EXAMPLES.application(t, project);
    });
  });
});

test("both routes install the same files", () => {
  const [packed, cloned] = [installed(projects.packed), installed(projects.cloned)];
  assert.deepEqual([...cloned.keys()], [...packed.keys()]);
  assert.deepEqual(
    [...packed.keys()].filter((path) => packed.get(path) !== cloned.get(path)),
    [],
  );
});
