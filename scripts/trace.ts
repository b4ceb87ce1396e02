// Takes each clause of each acceptance ID to its proofs and its source.
import { join } from "node:path";
import { main } from "./trace/main.ts";

const { output, problems } = main(join(import.meta.dirname, ".."), process.argv.slice(2));
if (output) console.log(output);
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
