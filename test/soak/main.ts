// npm run soak -- [ROUNDS] [--from SEED]
import { parseArgs } from "node:util";
import { soakRound } from "./round.ts";

const { values, positionals } = parseArgs({
  options: { from: { type: "string", default: "1" } },
  allowPositionals: true,
});
const [first, rounds] = [values.from, positionals[0] ?? 20].map(Number);
if (!Number.isInteger(first) || !Number.isInteger(rounds) || rounds < 1) {
  console.error("Usage: npm run soak -- [ROUNDS] [--from SEED]");
  process.exit(2);
}

const fates = { reported: 0, interrupted: 0, undelivered: 0, neither: 0, repeated: 0 };
let [next, failed] = [first, 0];

async function runRounds() {
  while (next < first + rounds) {
    const seed = next++;
    try {
      for (const { fate, prompt, agent } of await soakRound(seed)) {
        fates[fate]++;
        if (fate === "neither" || fate === "repeated") console.error(`Seed ${seed}: "${prompt}" of ${agent}: ${fate}`);
      }
    } catch (error) {
      failed++;
      console.error(`Seed ${seed}: ${error.message}`);
    }
  }
}

await Promise.all([runRounds(), runRounds()]);
const { reported, interrupted, undelivered, neither, repeated } = fates;
const named = interrupted + undelivered;
console.log(
  `${rounds} kills, ${reported + named + neither + repeated} accepted tasks: ${reported} reported, ${named} named ` +
    `(${undelivered} of them had ended), ${neither} neither, ${repeated} more than once. ${failed} rounds failed otherwise.`,
);
process.exitCode = failed + neither + repeated > 0 ? 1 : 0;
