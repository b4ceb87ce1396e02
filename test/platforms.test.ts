/** What Windows, macOS and Bun need, as far as it can be shown on Linux and Node. */
import childProcess from "node:child_process";
import { devNull } from "node:os";
import { afterEach, describe, expect, test, vi } from "vitest";
import { killGroups } from "../src/process/processes.ts";
import { DelegationContext } from "../src/roles/delegation.ts";
import { Trust } from "../src/settings/trust.ts";
import { identifyRoot } from "../src/store/inventory.ts";
import { ParentFile } from "../src/store/parent-file.ts";
import { AGENT_DIR, BUILTIN_ROLES, createDisk, diskError, HOME, ignoringCase, viewOf } from "./fakes/disk.ts";

const ROOT = { sessionId: "root", sessionFile: "/work/app/root.jsonl" };

function parentFileOn(disk, before = () => {}) {
  disk.mkdirSync(`${AGENT_DIR}/subagents/sessions`, { recursive: true });
  return new ParentFile(viewOf(disk, before), AGENT_DIR, ROOT, { owner: ROOT, parent: null });
}

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

describe("PLAT01.1: a rename over a file that is open", () => {
  /** Each rename fails with the next of `codes`. Resolves to the error, if any, and the files that are left. */
  async function write(codes, mayCommit = async () => {}) {
    vi.useFakeTimers();
    const disk = createDisk();
    const file = parentFileOn(disk, (operation) => {
      if (operation === "rename" && codes.length > 0) throw diskError(codes.shift());
    });
    const written = file.write(new Map(), mayCommit).catch((error) => error);
    await vi.advanceTimersByTimeAsync(3_000);
    return { error: await written, files: disk.readdirSync(`${AGENT_DIR}/subagents/sessions`) };
  }

  test("is tried again", async () => {
    expect(await write(["EPERM", "EBUSY"])).toEqual({ error: undefined, files: [expect.stringMatching(/\.json$/)] });
  });

  test("is given up within three seconds, and leaves no draft", async () => {
    expect(await write(Array(99).fill("EBUSY"))).toMatchObject({ error: { code: "STORE_ERROR" }, files: [] });
  });

  test("is not tried again after another fault, or once the lock is lost", async () => {
    expect(await write(["ENOSPC"])).toMatchObject({ error: { code: "STORE_ERROR" }, files: [] });
    const mayCommit = vi.fn().mockResolvedValueOnce(undefined).mockRejectedValue(new Error("lost"));
    expect(await write(["EPERM"], mayCommit)).toMatchObject({
      error: { message: expect.stringContaining("lost") },
      files: [],
    });
  });
});

describe("PLAT01.2: paths that differ only in case", () => {
  function enter(view, requested, ancestors = []) {
    const disk = createDisk();
    for (const path of ["/work/lib", "/work/LIB", "/work/app/.pi/subagents"]) disk.mkdirSync(path, { recursive: true });
    disk.writeFileSync("/work/app/.pi/subagents/setting.json", '{"external_directory": ["/work/lib"]}');
    const files = {
      fs: view(disk),
      home: HOME,
      agentDir: AGENT_DIR,
      builtinRoles: BUILTIN_ROLES,
      installedPackages: () => [],
    };
    const trust = new Trust({ hasPiResources: () => false, decided: () => true });
    return new DelegationContext(files, trust, () => {}, "/work/app", ancestors).enter(requested);
  }

  test("name one directory where the disk says so", async () => {
    expect(await enter(ignoringCase, "/work/APP")).toMatchObject({ cwd: "/work/app", external: false });
    expect(await enter(ignoringCase, "/work/LIB")).toMatchObject({ cwd: "/work/lib", external: true });
    await expect(enter(ignoringCase, "/work/lib", ["/work/Lib"])).rejects.toMatchObject({ code: "DELEGATION_CYCLE" });
  });

  test("name two where it does not", async () => {
    await expect(enter((disk) => disk, "/work/LIB")).rejects.toMatchObject({ code: "CWD_NOT_ALLOWED" });
  });

  test("lead to one tree", async () => {
    const disk = createDisk();
    disk.writeFileSync(ROOT.sessionFile, '{"toolName":"subagent"}');
    await parentFileOn(disk).write(new Map(), async () => {});
    const given = { ...ROOT, sessionFile: "/work/App/root.jsonl" };
    expect(await identifyRoot(ignoringCase(disk), AGENT_DIR, given)).toEqual(ROOT);
  });
});

test("PLAT01.3: on Windows each process is killed with its descendants, while it still lives", () => {
  const calls = [];
  vi.spyOn(childProcess, "spawnSync").mockImplementation((program, args) => calls.push([program, ...args].join(" ")));
  const kill = (pid) => pid > 0 && calls.push(`kill ${pid}`);
  const { getBuiltinModule } = process;
  // As the watchdog does, this runs a copy of the source.
  const onWindows = new Function("process", `return ${killGroups}`);
  onWindows({ platform: "win32", env: { SystemRoot: "D:\\Win" }, getBuiltinModule, kill })([7, 8]);
  const taskkill = "D:\\Win\\System32\\taskkill.exe /F /T /PID";
  expect(calls).toEqual([`${taskkill} 7`, "kill 7", `${taskkill} 8`, "kill 8"]);
});

test("EXT04.3: Bun is told not to read the bunfig.toml and .env of a child's folder", async () => {
  vi.spyOn(process, "versions", "get").mockReturnValue({ ...process.versions, bun: "1.5.0" });
  const { cliScript } = await import("../src/pi-compat/own-process.ts");
  expect(cliScript()).toEqual([`--config=${devNull}`, "--no-env-file", expect.stringMatching(/cli\.js$/)]);
});
