// Breaks the source on purpose, to see whether the tests notice. docs/mutation.md is the manual.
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
