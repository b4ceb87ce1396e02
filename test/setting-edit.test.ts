import { describe, expect, test } from "vitest";
import { changeSetting } from "../src/delegation/setting-edit.ts";
import { AGENT_DIR, createDisk, HOME } from "./fakes/disk.ts";

const PATH = `${AGENT_DIR}/subagents/setting.json`;

function diskWith(text) {
  const disk = createDisk();
  disk.mkdirSync(`${AGENT_DIR}/subagents`, { recursive: true });
  disk.writeFileSync(PATH, text, { mode: 0o600 });
  return disk;
}

const change = (fs, key, value) => changeSetting({ fs, home: HOME, agentDir: AGENT_DIR }, AGENT_DIR, key, value);

describe("SET05.7: a setting file that is changed", () => {
  test.each([
    ['{\r\n\t"max_depth": 2\r\n}\r\n', true, '{\r\n\t"max_depth": 2,\r\n\t"on_demand": true\r\n}\r\n'],
    ['\ufeff{"max_depth":2}', true, '{"max_depth":2, "on_demand": true}'],
    ['{"on_demand": 1, "on_demand": 2}', true, '{"on_demand": 1, "on_demand": true}'],
    ['{"on_demand": 1, "max_depth": 2, "on_demand": 2}', undefined, '{"max_depth": 2}'],
  ])("keeps the layout and mode of %j", (before, value, after) => {
    const disk = diskWith(before);
    change(disk, "on_demand", value);
    expect([disk.readFileSync(PATH, "utf8"), disk.statSync(PATH).mode & 0o777]).toEqual([after, 0o600]);
  });

  test("is left whole by a write that stops half-way", () => {
    const disk = diskWith('{"max_depth": 2}');
    const writeFileSync = (path, text) => {
      disk.writeFileSync(path, text.slice(0, 5));
      throw new Error("no space left");
    };
    expect(() => change({ ...disk, writeFileSync }, "max_depth", 3)).toThrow("Nothing was changed: no space left");
    expect(disk.readdirSync(`${AGENT_DIR}/subagents`)).toEqual(["setting.json"]);
    expect(disk.readFileSync(PATH, "utf8")).toBe('{"max_depth": 2}');
  });
});
