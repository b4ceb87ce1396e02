// npm run soak -- [ROUNDS] [--from SEED]
//
// Each round starts a real Pi with a busy tree on three levels. Two rounds in three kill it and resume (round.ts), and
// the third reloads, switches and detaches (leaving.ts). All is judged from what the scripted model was sent. A seed
// fixes the moments, but not the scheduling.
import { parseArgs } from "node:util";
import { leavingRound } from "./leaving.ts";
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
const moves = { kill: 0, reload: 0, switch: 0, detach: 0 };
let [next, failed] = [first, 0];

/** Every third seed leaves in good order, and the others are killed. */
const round = async (seed) => (seed % 3 === 0 ? leavingRound(seed) : { moves: ["kill"], tasks: await soakRound(seed) });

async function runRounds() {
  while (next < first + rounds) {
    const seed = next++;
    try {
      const result = await round(seed);
      for (const move of result.moves) moves[move]++;
      for (const { fate, prompt, agent } of result.tasks) {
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
  `${moves.kill} kills, ${moves.reload} reloads, ${moves.switch} switches, ${moves.detach} hand-overs. ` +
    `${reported + named + neither + repeated} accepted tasks: ${reported} reported, ${named} named ` +
    `(${undelivered} of them had ended), ${neither} neither, ${repeated} more than once. ${failed} rounds failed otherwise.`,
);
process.exitCode = failed + neither + repeated > 0 ? 1 : 0;
