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

let [asked, failed] = [0, 0];
for (let seed = first; seed < first + rounds; seed++) {
  try {
    asked += await soakRound(seed);
  } catch (error) {
    failed++;
    console.error(`Seed ${seed}: ${error.message}`);
  }
}
console.log(`${rounds} kills, ${failed} failed. ${asked} agents were asked afterwards.`);
process.exitCode = failed > 0 ? 1 : 0;
