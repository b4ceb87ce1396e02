// Breaks the source on purpose, to see whether the tests notice. docs/mutation.md is the manual.
//
//   ID...               Mutates the code that the trace cites, against each clause's own scenarios: on the fakes, then on
//                       the real Pi. Fails if a clause notices no mutant of a pointer. Other survivors are normal.
//   --pointers [ID...]  The same on the fakes only, for every clause, until one mutant of each pointer is noticed.
//   [PATH...]           Scores folders, files or lines (`file:10-40`); by default, all that the fakes load.
//     --simulate        Also tries the survivors against the simulation.
//     --exact           Never has two mutants on at once.
//     --sample N        Tries only N mutants of each folder, evenly spaced through its code.
//
// The scheduling is ours, because Stryker's Cucumber runner does not work with this Cucumber, and its command runner
// starts the whole suite for each mutant.
import { join } from "node:path";
import { Failure } from "./exec.js";
import { main } from "./mutate/main.ts";

// An orderly exit runs the handlers that end the test processes and remove the copy.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));

try {
  process.exit((await main(join(import.meta.dirname, ".."), process.argv.slice(2))) ? 0 : 1);
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  console.error(error.message);
  process.exit(error.status);
}
