// A long-lived process in the copy. For each request it runs one scenario on the fakes, or one seed of the simulation.
import { setImmediate } from "node:timers/promises";
import { loadScenarios } from "./cucumber.ts";
import { forgetModules, loaded } from "./reload.ts";

const LOADERS = {
  scenarios: loadScenarios,
  async seeds() {
    const { simulate } = await import("../../test/simulation/run.ts");
    return async (seed) => (await simulate(seed, new Map()))?.message;
  },
};

let on = new Set();
const met = new Set();
/** The mutated code asks here whether a mutant is on, and counts here what it reaches. */
const stryker = {
  mutantCoverage: { static: {}, perTest: {} },
  isOn: (id) => on.has(id) && Boolean(met.add(id)),
};
globalThis.__stryker__ = stryker;

let runTest;
/** The mutants that were on while the modules were evaluated, and so are part of them. */
let builtIn;

async function load(mutants) {
  if (builtIn === String(mutants)) return;
  forgetModules();
  builtIn = undefined;
  on = new Set(mutants);
  runTest = await LOADERS[process.argv[2]]();
  // The product loads this late. Its constants count as static only if it is loaded before any test runs.
  await import("../../src/root/attachment.ts");
  builtIn = String(mutants);
}

let stray;
async function run({ id, mutants = [], atLoad = [], hitLimit = Infinity, stepLimit = 60_000 }) {
  stray = undefined;
  Object.assign(stryker, { hitCount: 0, hitLimit, currentTestId: undefined });
  await load(atLoad);
  on = new Set(mutants);
  met.clear();
  stryker.currentTestId = "now";
  stryker.mutantCoverage.perTest.now = {};
  const start = performance.now();
  const failure = await runTest(id, stepLimit);
  // An unhandled rejection is announced only after the turn in which it happened.
  await setImmediate();
  const looped = stryker.hitCount > hitLimit ? "an endless loop" : undefined;
  return { failure: failure ?? stray ?? looped, ms: performance.now() - start, met: [...met] };
}

await load([]);

for (const event of ["unhandledRejection", "uncaughtException"])
  process.on(event, (error) => {
    stray ??= `${event}: ${error?.stack}`;
  });
process.on("disconnect", () => process.exit());
process.on("message", async (request) => {
  const result = await run(request).catch((error) => ({ failure: String(error?.stack) }));
  on = new Set();
  const { static: atLoad, perTest } = stryker.mutantCoverage;
  process.send(request.survey ? { ...result, hits: perTest.now, atLoad, loaded: [...loaded.keys()] } : result);
});
process.send({});
