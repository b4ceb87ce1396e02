// What a fresh clone lacks. Progress goes to stderr, so that a piped task prints only its own output.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { exec, Failure, ROOT } from "./exec.js";

const TO_STDERR = { stdio: ["ignore", 2, 2] };

const isInstalled = (program) => !spawnSync(program, ["--version"], { stdio: "ignore" }).error;
const packagesIn = (lockFile) => JSON.parse(readFileSync(join(ROOT, lockFile), "utf8")).packages;

export function ensurePrograms(programs) {
  const missing = programs.filter((program) => !isInstalled(program));
  if (missing.length === 0) return;
  throw new Failure(
    `These tests need ${missing.join(" and ")} on the PATH. On Debian or Ubuntu: apt-get install ${missing.join(" ")}`,
  );
}

function isRecent(node) {
  const { stdout } = spawnSync(node, ["-p", "process.versions.node"], { encoding: "utf8" });
  const [major, minor] = (stdout ?? "").split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19);
}

async function recentNode() {
  const prefix = join(ROOT, ".node");
  const fetched = join(prefix, "bin/node");
  const found = [process.execPath, fetched].find(isRecent);
  if (found) return found;
  const need = `Pi needs Node 22.19 or newer, and this is ${process.versions.node}.`;
  if (!isInstalled("micromamba"))
    throw new Failure(`${need} Install a newer Node, or install micromamba and this command will fetch one.`);
  console.error(`${need} Fetching one into .node/ with micromamba.`);
  await exec("micromamba", ["create", "-q", "-y", "-p", prefix, "-c", "conda-forge", "nodejs=22"], TO_STDERR);
  if (!isRecent(fetched)) throw new Failure(`${need} micromamba did not provide one, so please install it yourself.`);
  return fetched;
}

/** Puts a Node that Pi runs on, and the dev dependencies' programs, first on the PATH. */
export async function ensureNode() {
  process.env.PATH = [join(ROOT, "node_modules/.bin"), dirname(await recentNode()), process.env.PATH].join(delimiter);
}

/** Compares versions with npm's record of what it installed. File times would change with every checkout. */
function isCurrent(directory) {
  const record = join(directory, "node_modules/.package-lock.json");
  if (!existsSync(join(ROOT, record))) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(join(directory, "package-lock.json"))).every(([path, { version, optional }]) =>
    installed[path] ? installed[path].version === version : path === "" || optional,
  );
}

async function install(directory, what, flags) {
  if (isCurrent(directory)) return;
  console.error(`Installing ${what} with npm ci.`);
  await exec("npm", ["ci", ...flags, "--no-audit", "--no-fund"], { ...TO_STDERR, cwd: join(ROOT, directory) });
}

export const ensureDependencies = () => install(".", "dependencies", ["--include=dev"]);

/** Their peer dependency is Pi, which hands them its own modules. None of them needs its install script. */
export const ensurePublished = () =>
  install("test/published", "the published extensions and Bun", ["--legacy-peer-deps", "--ignore-scripts"]);
