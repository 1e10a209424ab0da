// Users' projects outside the checkout, with the package installed in them.
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { PROJECT_ROOT } from "../../sandbox/rehearsal.ts";
import { RELEASES } from "../compat/releases.js";

/** Without what `npm run` has set for the checkout, such as its prefix. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|GIT_)/.test(name)),
);
const QUICKLY = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };

export async function run(cwd, command, ...args) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env: { ...env, ...QUICKLY } })).stdout;
  } catch (error) {
    // tsc reports on standard output.
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** A git repository of the working tree as it is, so that what is not committed yet is tested too. */
export async function snapshot(repository) {
  const listed = await run(PROJECT_ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of listed.split("\0").filter((file) => file && existsSync(join(PROJECT_ROOT, file))))
    cpSync(join(PROJECT_ROOT, file), join(repository, file));
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "--no-verify", "--message=Snapshot"]])
    await run(repository, "git", ...settings.flatMap((setting) => ["-c", setting]), ...args);
  return repository;
}

export const gitUrl = (repository) => `git+${pathToFileURL(repository).href}`;

export async function tarball(repository) {
  symlinkSync(join(PROJECT_ROOT, "node_modules"), join(repository, "node_modules"));
  const [{ filename }] = JSON.parse(await run(repository, "npm", "pack", "--json"));
  return join(repository, filename);
}

/** As `pulumi new typescript` sets a project up: no skipLibCheck, no esModuleInterop, and no `exports`. */
export const STOCK = {
  manifest: { main: "index.ts", devDependencies: { "@types/node": "^18", typescript: "^5.0.0" } },
  compilerOptions: {
    strict: true,
    outDir: "bin",
    target: "es2020",
    module: "commonjs",
    moduleResolution: "node",
    sourceMap: true,
    experimentalDecorators: true,
    pretty: true,
    noFallthroughCasesInSwitch: true,
    noImplicitReturns: true,
    forceConsistentCasingInFileNames: true,
  },
};

export const ES_MODULE = {
  manifest: { type: "module", devDependencies: { "@types/node": "^22", typescript: "^6.0.0" } },
  compilerOptions: {
    strict: true,
    target: "es2023",
    module: "nodenext",
    types: ["node"],
    verbatimModuleSyntax: true,
    skipLibCheck: true,
  },
};

/** Its own program is outputs.ts, and the examples are in its folder too. */
export async function createProject(folder, { manifest, compilerOptions }, source) {
  mkdirSync(folder);
  const write = (name, content) => writeFileSync(join(folder, name), JSON.stringify(content));
  write("package.json", { name: "user", ...manifest, dependencies: { "@pulumi/pulumi": "^3.113.0" } });
  write("tsconfig.json", { compilerOptions });
  write("Pulumi.yaml", { name: "user", runtime: "nodejs" });
  cpSync(join(import.meta.dirname, "outputs.ts"), join(folder, "index.ts"));
  cpSync(join(PROJECT_ROOT, "examples"), join(folder, "examples"), { recursive: true });
  await run(folder, "npm", "install", source);
  return folder;
}

/**
 * Adds programs that are only compiled: the type tests in this folder, and from each release in the git history its
 * examples, its outputs.ts, and a file that re-exports each of its exports.
 */
export function addTypeTests(project) {
  for (const name of ["types.ts", "first-release.ts"]) cpSync(join(import.meta.dirname, name), join(project, name));
  const git = (...args) => execFileSync("git", args, { cwd: PROJECT_ROOT });
  for (const { commit } of RELEASES) {
    const folder = join(project, "releases", commit);
    mkdirSync(folder, { recursive: true });
    const archive = git("archive", commit, "examples", "test/package/outputs.ts");
    execFileSync("tar", ["-x", "-f", "-", "-C", folder], { input: archive });
    const index = git("show", `${commit}:components/index.ts`).toString();
    writeFileSync(join(folder, "exports.ts"), index.replace(/from "\.[^"]+"/g, 'from "talos-anywhere"'));
  }
}
