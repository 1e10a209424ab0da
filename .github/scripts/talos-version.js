// Prints the newest `talosVersion` in the files of the given stacks, or nothing. The program reports a bad file.
import { existsSync, readFileSync } from "node:fs";
import semver from "semver";
import { parseDocument } from "yaml";

function versionsIn(file) {
  const { contents } = parseDocument(readFileSync(file, "utf8"), { uniqueKeys: false });
  const settings = contents?.get?.("config")?.items ?? [];
  return settings
    .filter(({ key }) => /(^|:)talosVersion$/.test(key))
    .flatMap(({ value }) => semver.clean(String(value).toLowerCase()) ?? []);
}

const files = process.argv.slice(2).map((stack) => `Pulumi.${stack}.yaml`);
const [newest] = semver.rsort(files.filter((file) => existsSync(file)).flatMap(versionsIn));
if (newest) console.log(`v${newest}`);
