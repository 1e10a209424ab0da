// The manual's stack snippets, links and quoted messages follow the code.
import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { mapKeys, pickBy } from "es-toolkit/object";
import { parse } from "yaml";
import { clusterSchema } from "../../src/cluster/settings.ts";
import { PLATFORM_NAMES } from "../../src/platforms/index.ts";
import { valueAt } from "../../src/util/data.ts";
import { issuesOf } from "../support/settings.js";

const ROOT = join(import.meta.dirname, "../..");
const read = (file) => readFileSync(join(ROOT, file), "utf8");
const PAGES = ["README.md", ...globSync("docs/*.md", { cwd: ROOT })];

const snippetsOf = (page) => [...read(page).matchAll(/^ *```yaml\n([^]*?)^ *```/gm)].map(([, text]) => parse(text));

/** Without the providers' keys, and with a text in place of each secret. */
function settingsOf(snippet) {
  const plain = JSON.parse(JSON.stringify(snippet.config ?? snippet), (_, value) => value?.secure ?? value);
  return pickBy(
    mapKeys(plain, (_, key) => key.replace("talos-anywhere:", "")),
    (_, key) => !key.includes(":"),
  );
}

/** A snippet may leave out what is required. */
const faultsOf = (settings) =>
  (clusterSchema.safeParse(settings).error?.issues ?? [])
    .filter(({ path }) => valueAt(settings, path) !== undefined)
    .map(({ path, message }) => `${path.join(".")}: ${message}`);

test("every stack snippet fits the schema", () => {
  const isStack = (key) => /^(config|pools|talos-anywhere:.*)$/.test(key) || key in clusterSchema.shape;
  const snippets = PAGES.flatMap((page) => snippetsOf(page).map((snippet) => ({ page, snippet }))).filter(
    ({ snippet }) => Object.keys(snippet).some(isStack),
  );
  const faults = snippets.flatMap(({ page, snippet }) => {
    const readings = snippet.pools ? PLATFORM_NAMES.map((name) => ({ [name]: snippet })) : [settingsOf(snippet)];
    const [fewest] = readings.map(faultsOf).sort((a, b) => a.length - b.length);
    return fewest.map((fault) => `${page}: ${fault}`);
  });
  assert.ok(snippets.length > 20 && faultsOf({ proxmox: { pool: {} } }).length > 0);
  assert.deepEqual(faults, []);
});

test("the stack files of the README and the tutorial are complete", () => {
  for (const page of ["README.md", "docs/tutorial.md"])
    assert.deepEqual(issuesOf(Object.assign({}, ...snippetsOf(page).map(settingsOf))), [], page);
});

test("every link leads to a file, and to a heading in it", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  assert.deepEqual(broken, []);
});

test("the troubleshooting page quotes only what the product says", () => {
  const source = globSync("src/**/*.ts", { cwd: ROOT }).map(read).join();
  const quoted = [...read("docs/troubleshooting.md").matchAll(/^\| `\[?([^`\]]+)/gm)].map(([, text]) => text);
  assert.ok(quoted.length > 10);
  assert.deepEqual(
    quoted.filter((text) => !source.includes(text)),
    [],
  );
});
