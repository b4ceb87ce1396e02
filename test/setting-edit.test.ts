import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { changeSetting } from "../src/settings/edit.ts";
import { parseJson } from "../src/settings/settings.ts";
import { AGENT_DIR, createDisk, HOME } from "./fakes/disk.ts";

const PATH = `${AGENT_DIR}/subagents/setting.json`;

function diskWith(text) {
  const disk = createDisk();
  disk.mkdirSync(`${AGENT_DIR}/subagents`, { recursive: true });
  disk.writeFileSync(PATH, text, { mode: 0o600 });
  return disk;
}

const change = (fs, key, value) => changeSetting({ fs, home: HOME, agentDir: AGENT_DIR }, AGENT_DIR, key, value);

describe("SET05.7: a setting file that is changed", async () => {
  test.each([
    ['{\r\n\t"max_depth": 2\r\n}\r\n', true, '{\r\n\t"max_depth": 2,\r\n\t"on_demand": true\r\n}\r\n'],
    ['\ufeff{"max_depth":2}', true, '{"max_depth":2, "on_demand": true}'],
    ['{"on_demand": 1, "on_demand": 2}', true, '{"on_demand": 1, "on_demand": true}'],
    ['{"on_demand": 1, "max_depth": 2, "on_demand": 2}', undefined, '{"max_depth": 2}'],
  ])("keeps the layout and mode of %j", async (before, value, after) => {
    const disk = diskWith(before);
    await change(disk, "on_demand", value);
    expect([disk.readFileSync(PATH, "utf8"), disk.statSync(PATH).mode & 0o777]).toEqual([after, 0o600]);
  });

  test.each([
    ["", true, '{\n  "on_demand": true\n}\n'],
    ["// Mine", true, '// Mine\n{\n  "on_demand": true\n}\n'],
    ['{\n  // "max_depth": 2\n}', true, '{\n  // "max_depth": 2\n  "on_demand": true\n}'],
    ['{"max_depth": 2 // why, and\n}', true, '{"max_depth": 2, // why, and\n  "on_demand": true\n}'],
    ['{\n  "max_depth": 2, // why\n  "on_demand": true\n}', undefined, '{\n  "max_depth": 2 // why\n}'],
    ['{\n  "on_demand": true,\n  // why\n  "max_depth": 2,\n}', undefined, '{\n  // why\n  "max_depth": 2,\n}'],
    ['{"on_demand": true /* a, b */,} // why', undefined, "{/* a, b */} // why"],
  ])("SAFE06.2: keeps the comments of %j", async (before, value, after) => {
    const disk = diskWith(before);
    await change(disk, "on_demand", value);
    expect(disk.readFileSync(PATH, "utf8")).toBe(after);
  });

  test("SAFE06.2: has the one change and all of its comments, wherever they stand", async () => {
    const gap = fc.constantFrom("", " ", "\n  ", "\r\n", ' /* note, "a": } */ ', " // note, }\n");
    const keys = fc.shuffledSubarray(["max_depth", "max_live_agents", "ui_timeout_ms"]);
    const changes = fc.constantFrom(undefined, 3);
    const notes = (text) => text.split("note").length;
    await fc.assert(
      fc.asyncProperty(
        keys,
        fc.array(gap, { minLength: 9, maxLength: 9 }),
        fc.boolean(),
        changes,
        async (written, gaps, trailingComma, value) => {
          let used = 0;
          const space = () => gaps[used++];
          const entries = written.map((key) => `${space()}"${key}": 2${space()}`);
          const before = `${space()}{${entries.join(",")}${trailingComma && written[0] ? "," : ""}${space()}}${space()}`;
          const disk = diskWith(before);
          await change(disk, "max_depth", value);
          const after = disk.readFileSync(PATH, "utf8");
          expect({ ...parseJson(after) }).toEqual({ ...parseJson(before), max_depth: value });
          expect(notes(after)).toBe(notes(before));
        },
      ),
      { numRuns: 500 },
    );
  });

  test("is left whole by a write that stops half-way", async () => {
    const disk = diskWith('{"max_depth": 2}');
    const writeFile = async (path, text) => {
      disk.writeFileSync(path, text.slice(0, 5));
      throw new Error("no space left");
    };
    await expect(
      change({ ...disk, promises: { writeFile, unlink: async (path) => disk.unlinkSync(path) } }, "max_depth", 3),
    ).rejects.toThrow("Nothing was changed: no space left");
    expect(disk.readdirSync(`${AGENT_DIR}/subagents`)).toEqual(["setting.json"]);
    expect(disk.readFileSync(PATH, "utf8")).toBe('{"max_depth": 2}');
  });
});
