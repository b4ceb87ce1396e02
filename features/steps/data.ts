/** "… include …", for the structured things that a script, a client or the disk gets. */
import assert from "node:assert/strict";
import { Then } from "@cucumber/cucumber";
import { assertIncludes } from "../support/matching.ts";
import { defineSubject } from "../support/parameters.ts";
import { theDialog } from "./dialogs.ts";

const stored = (world, agent) => world.shown(world.record(agent) ?? assert.fail(`${agent} is not in the store`));

defineSubject("data", {
  "the result's details": async (world) => (await world.result()).details,
  "the report's details": (world) => world.report.details,
  "the stored record of NAME": stored,
  "the dialog": theDialog,
});

Then("{data} include(s) {fields}", async (read, expected) => {
  assertIncludes(await read(), expected);
});

Then("{data} are:", async (read, json) => {
  assert.deepEqual(await read(), JSON.parse(json));
});

Then("{data} has/have only {list}", async (read, keys) => {
  assert.deepEqual(Object.keys(await read()).sort(), keys.sort());
});

Then("the stored roles of {agent} and {agent} have the same keys", function (first, second) {
  const keysOf = (agent) => {
    const { id: _id, source: _source, contentHash: _hash, prompt: _prompt, ...keys } = stored(this, agent).roleSnapshot;
    return keys;
  };
  assert.deepEqual(keysOf(first), keysOf(second));
});
