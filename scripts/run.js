// Behind every npm script. Everything it imports is plain JavaScript with no dependencies, and runs on Node 20.
import { Failure } from "./exec.js";
import { ensureDependencies, ensureNode, ensurePrograms, ensurePublished } from "./setup.js";
import { tasks } from "./tasks.js";

const [name, ...args] = process.argv.slice(2);
try {
  if (!Object.hasOwn(tasks, name)) throw new Failure(`Usage: node scripts/run.js ${Object.keys(tasks).join("|")}`);
  ensurePrograms(tasks[name].needs ?? []);
  await ensureNode();
  await ensureDependencies();
  if (tasks[name].published) await ensurePublished();
  await tasks[name].run(args);
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  if (error.message) console.error(error.message);
  process.exitCode = error.status;
}
