// Runs one case at a time. `runCucumber` would parse the feature and match its steps on every call, which takes longer
// than the case does, so this goes one layer below it.
import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { createRequire } from "node:module";
import { loadConfiguration, loadSupport } from "@cucumber/cucumber/api";
import { readFeatures } from "../trace/scenarios.ts";

const require = createRequire(import.meta.url);
const { assembleTestCases } = require("@cucumber/cucumber/lib/assemble/assemble_test_cases");
const { Executor } = require("@cucumber/cucumber/lib/runtime/executor");

const { runConfiguration: profile } = await loadConfiguration();
const cases = new Map(readFeatures(".", []).cases.map((found) => [found.id, found]));
const NO_SNIPPETS = { build: () => "" };

/** Imports the steps, and returns a function that runs a case on the fakes and resolves to its failure, if any. */
export async function loadScenarios() {
  const support = await loadSupport(profile);
  const events = new EventEmitter();
  const executor = new Executor("run", undefined, events, randomUUID, profile.runtime, support, NO_SNIPPETS);
  if (!(await executor.runBeforeAllHooks())) throw new Error("A BeforeAll hook failed.");
  const assembled = new Map();
  let message;
  events.on("envelope", ({ testStepFinished }) => {
    message ??= testStepFinished?.testStepResult.message;
  });
  return async (id, stepLimit) => {
    if (!assembled.has(id))
      assembled.set(id, (await assembleTestCases("run", events, randomUUID, [cases.get(id)], support))[0]);
    message = undefined;
    support.defaultTimeout = stepLimit;
    return (await executor.runTestCase(assembled.get(id), false)) ? undefined : (message ?? "a step did not pass");
  };
}
