import { expect, test } from "vitest";
import { deniedTools, roleAllows } from "../src/model/role.ts";
import { toolLimitsOf } from "../src/model/tool-limits.ts";

test.each([
  ["WebFetch", "webfetch"],
  ["WebFetch", "fetch_content"],
  ["WebFetch", "fetch_url"],
  ["WebSearch", "websearch"],
  ["WebSearch", "web_search"],
  ["mcp__my-docs__find.page", "mcp__my_docs__find_page"],
])("%s stands for %s, in a list that allows and in one that denies", (entry, tool) => {
  expect(roleAllows({ tools: [entry] }, tool)).toBe(true);
  expect(roleAllows({ disallowedTools: [entry] }, tool)).toBe(false);
});

test("only in an MCP name does a hyphen stand for an underscore", () => {
  expect(roleAllows({ tools: ["find-page"] }, "find_page")).toBe(false);
});

test("a role with no limits denies nothing", () => {
  expect(deniedTools({})).toEqual([]);
});

test("with tool_limits of all, --no-builtin-tools denies each of Pi's own tools", () => {
  const { denied } = toolLimitsOf("all", { noBuiltinTools: true }, { switchedOff: [] });
  expect(denied.toSorted()).toEqual(["bash", "edit", "find", "grep", "ls", "powershell", "read", "write"]);
});
