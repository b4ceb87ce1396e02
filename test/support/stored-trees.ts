/** Stores that are written by hand, on a disk in memory. */
import { dirname } from "node:path";
import { sessionKey } from "../../src/store/paths.ts";
import { AGENT_DIR, createDisk, viewOf } from "../fakes/disk.ts";

export const STORE = `${AGENT_DIR}/subagents`;
const ROLE = { id: "general", source: "/general.md", contentHash: "0", prompt: "" };

export const session = (id, folder = "/sessions") => ({ sessionId: id, sessionFile: `${folder}/${id}.jsonl` });
export const agent = (id) => session(id, `${STORE}/histories`);
export const fileOf = (owner) => `${STORE}/sessions/${sessionKey(owner)}.json`;
export const headerIn = (cwd) => ({ type: "session", cwd });
export const linesOf = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");

/** This Pi is process 1, and process 2 is alive too. `hooks.before` sees each asynchronous operation first. */
export function emptyStore() {
  const disk = createDisk();
  const hooks = { before: (_operation, _path) => {} };
  const fs = viewOf(disk, (operation, path) => hooks.before(operation, path));
  const host = { fs, agentDir: AGENT_DIR, pid: 1, isAlive: (pid) => pid <= 2, ownLocks: new Map() };

  function write(path, text = "") {
    disk.mkdirSync(dirname(path), { recursive: true });
    disk.writeFileSync(path, text);
    return path;
  }

  /** `children` has, by name, what each record holds beyond an idle agent's. `entries` go into its history. */
  function addChildren(root, children, { owner = root, parent = null } = {}) {
    const records = Object.entries(children).map(([name, { entries = [], cwd = "/work/app", ...fields }]) => {
      const record = { ...agent(name), roleSnapshot: ROLE, state: "idle", ...fields };
      write(record.sessionFile, linesOf([headerIn(cwd), ...entries]));
      return [name, record];
    });
    const content = { schemaVersion: 1, root, owner, parent, children: Object.fromEntries(records) };
    write(fileOf(owner), JSON.stringify(content));
  }

  function addRemoved(root, ...names) {
    const files = names.map((name) => write(agent(name).sessionFile, linesOf([headerIn("/work/app")])));
    return write(`${STORE}/removed/${sessionKey(root)}.txt`, files.map((file) => `\n0.01 ${file}`).join(""));
  }

  return { disk, fs, hooks, host, write, addChildren, addRemoved };
}
