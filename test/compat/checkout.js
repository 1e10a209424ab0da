// Takes a release out of the git history.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PROJECT_ROOT } from "../../sandbox/rehearsal.ts";

const git = (...args) => execFileSync("git", args, { cwd: PROJECT_ROOT, maxBuffer: 1 << 28 });

/** True if this checkout has every package of the lock file, in the same version. */
function isInstalled(lockFile) {
  const ours = JSON.parse(readFileSync(join(PROJECT_ROOT, "package-lock.json"), "utf8")).packages;
  return Object.entries(JSON.parse(lockFile).packages).every(
    ([path, { version }]) => path === "" || ours[path]?.version === version,
  );
}

/** Gets the release's npm packages ready. Each call of `extract` gives a new copy of its code, which finds them. */
export function prepareRelease(commit) {
  if (spawnSync("git", ["cat-file", "-e", `${commit}^{commit}`], { cwd: PROJECT_ROOT }).status !== 0)
    throw new Error(
      `This test deploys commit ${commit}, which this folder's git history lacks. Use a full clone, or run \`git fetch --unshallow\`.`,
    );
  const home = realpathSync(mkdtempSync(join(tmpdir(), "release-")));
  process.once("exit", () => rmSync(home, { recursive: true }));
  if (isInstalled(git("show", `${commit}:package-lock.json`))) {
    symlinkSync(join(PROJECT_ROOT, "node_modules"), join(home, "node_modules"));
  } else {
    for (const file of ["package.json", "package-lock.json"])
      writeFileSync(join(home, file), git("show", `${commit}:${file}`));
    execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: home });
  }
  return {
    extract() {
      const folder = mkdtempSync(join(home, "checkout-"));
      execFileSync("tar", ["-x", "-f", "-", "-C", folder], { input: git("archive", commit) });
      return folder;
    },
  };
}
