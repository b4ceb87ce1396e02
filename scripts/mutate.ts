// Breaks the source on purpose, to see whether the tests notice. It is not part of `npm test`.
//
//   ID...               Mutates the code that the trace cites, against each clause's own scenarios: on the fakes, then on
//                       the real Pi. Fails if a clause notices no mutant of a pointer. Other survivors are normal.
//   --pointers [ID...]  The same on the fakes only, for every clause, until one mutant of each pointer is noticed.
//   [PATH...]           Scores folders, files or lines (`file:10-40`); by default, all that the fakes load.
//     --simulate        Also tries the survivors against the simulation.
//     --exact           Never has two mutants on at once.
//     --sample N        Tries only N mutants of each folder, evenly spaced through its code.
//
// A run by path lists the unnoticed mutants in reports/mutation.txt. It fails if it names src/tree or src/store and that
// folder scores under 90%. The two take about an hour on two cores.
//
// StrykerJS's instrumenter writes every mutant, behind a switch, into a copy of the checkout. Each scenario runs once on
// the fakes, to record which mutants it reaches. Each mutant then meets those scenarios and the unit tests, and a
// failure, a crash or a hang counts as noticed. Likely survivors are switched on up to 12 at once, and a failing group
// is halved until one mutant fails alone. That can lower a score but not raise it.
//
// A score counts as unnoticed what only the real Pi's suite would notice, so it says little of src/child, git, process,
// bus, ui and pi-compat. test/platforms.test.ts is left out: it runs a function from its source text, which
// instrumenting breaks.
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
