import nodeFs from "node:fs";
import { join } from "node:path";
import { memfs } from "memfs";
import { REPOSITORY } from "../support/sandbox.ts";

export const HOME = "/home/user";
export const AGENT_DIR = `${HOME}/.pi/agent`;
export const BUILTIN_ROLES = "/package/agents";

const roles = join(REPOSITORY, "agents");
const builtins = Object.fromEntries(
  nodeFs.readdirSync(roles).map((name) => [`${BUILTIN_ROLES}/${name}`, nodeFs.readFileSync(join(roles, name), "utf8")]),
);

export function createDisk() {
  return memfs({ ...builtins, [`${AGENT_DIR}/sessions`]: null, "/work/app": null }).fs;
}

export function diskError(code) {
  return Object.assign(new Error(`${code}: the disk refused`), { code });
}

/**
 * One process's view of a disk. `before(operation, ...args)` runs ahead of each asynchronous operation, and may
 * wait or throw. `refusalOf(operation)` gives the error of a synchronous removal. `reads` collects the paths whose content was read.
 */
export function viewOf(disk, before, reads = [], refusalOf = () => undefined) {
  const perform = async (operation, args) => {
    await before(operation, ...args);
    if (operation === "readFile") reads.push(args[0]);
    return disk[`${operation}Sync`](...args);
  };
  const view = Object.create(disk);
  const define = (name, value) => Object.defineProperty(view, name, { value, writable: true });
  const operations = [
    "appendFile",
    "lstat",
    "mkdir",
    "readdir",
    "readFile",
    "rename",
    "rm",
    "rmdir",
    "unlink",
    "writeFile",
  ];
  define("promises", Object.fromEntries(operations.map((name) => [name, (...args) => perform(name, args)])));
  for (const name of ["mkdir", "stat", "utimes"]) {
    define(
      name,
      (...args) => void perform(name, args.slice(0, -1)).then((value) => args.at(-1)(null, value), args.at(-1)),
    );
  }
  for (const name of ["readFileSync", "readdirSync"]) {
    define(name, (path, ...rest) => {
      reads.push(path);
      return disk[name](path, ...rest);
    });
  }
  for (const name of ["rmSync", "rmdirSync"]) {
    define(name, (...args) => {
      const error = refusalOf(name);
      if (error) throw error;
      return disk[name](...args);
    });
  }
  // memfs tells a watcher in the middle of the change.
  define("watch", (path, listener) => disk.watch(path, { persistent: false }, () => queueMicrotask(listener)));
  return view;
}

/** As on macOS and Windows: any case finds a file, and `realpath` keeps the case that it was given. */
export function ignoringCase(disk) {
  const view = viewOf(disk, () => {});
  const define = (name, value) => Object.defineProperty(view, name, { value });
  const stored = (path) => path.replace(/^\/work\/.*/i, (below) => below.toLowerCase());
  for (const name of ["existsSync", "statSync"]) define(name, (path, ...rest) => disk[name](stored(path), ...rest));
  define("realpathSync", (path) =>
    disk.realpathSync(stored(path)) === stored(path) ? path : disk.realpathSync(stored(path)),
  );
  const { readFile } = view.promises;
  view.promises.readFile = (path, ...rest) => readFile(stored(path), ...rest);
  return view;
}
