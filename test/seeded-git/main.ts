// npm run seeded-git -- [SEEDS] [--from SEED] [--seconds N] [--seed SEED] [--keep] [--no-kills] [--break NAME]
//
// A seed makes moves (moves.ts) for two agents and a user in one real repository, and calls src/git with no Pi.
// Some calls are killed, before a write or inside a Git command. oracle.ts judges after each call. If Git itself is
// killed, the test does what the user would have to: it removes a repository-wide lock and resets a half-made merge.
//
// `--keep` leaves a seed's files. With `--no-kills` no call is killed, so that more work gets as far as a merge.
// `--break` takes a safeguard out (breaks.ts) and runs until a seed fails.
import { devNull } from "node:os";
import { parseArgs } from "node:util";
import { BREAKS, breakProduct } from "./breaks.ts";
import { interceptWrites } from "./kills.ts";

const options = {
  from: { type: "string", default: "1" },
  seconds: { type: "string", default: "Infinity" },
  seed: { type: "string" },
  break: { type: "string" },
  keep: { type: "boolean" },
  "no-kills": { type: "boolean" },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [first, seeds] = (values.seed ? [values.seed, 1] : [values.from, positionals[0] ?? 100]).map(Number);
const isValid = Number.isInteger(first) && Number.isInteger(seeds) && seeds > 0 && Number(values.seconds) > 0;
if (!isValid || (values.break && !BREAKS[values.break])) {
  const breaks = Object.keys(BREAKS).join("|");
  console.error(
    `Usage: npm run seeded-git -- [SEEDS] [--from SEED] [--seconds N] [--seed SEED] [--keep] [--no-kills] [--break ${breaks}]`,
  );
  process.exit(2);
}

// Neither the product nor the moves may meet the Git settings, or the repository, of whoever runs this.
for (const name of Object.keys(process.env)) if (name.startsWith("GIT_")) delete process.env[name];
Object.assign(process.env, { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", GIT_EDITOR: "true", LC_ALL: "C" });
const settings = { "user.name": "user", "user.email": "user@example.invalid", "core.excludesFile": devNull };
process.env.GIT_CONFIG_PARAMETERS = Object.entries(settings)
  .map(([key, value]) => `'${key}=${value}'`)
  .join(" ");

interceptWrites();
if (values.break) breakProduct(values.break);
const { Round } = await import("./round.ts");

const counts = new Map();
const count = (what) => counts.set(what, (counts.get(what) ?? 0) + 1);
let [played, failed] = [0, 0];
const end = performance.now() + Number(values.seconds) * 1000;
while (played < seeds && performance.now() < end && !(values.break && failed)) {
  const seed = first + played++;
  const round = new Round(seed, count, !values["no-kills"]);
  const fault = await round.play(values.keep).catch((error) => error);
  if (values.seed) console.log(round.steps.join("\n"));
  if (!fault) continue;
  failed++;
  console.error(`Seed ${seed}: ${fault.code === "ERR_ASSERTION" ? fault.message.split("\n")[0] : fault.stack}`);
}

const all = [...counts].sort();
const kills = all.filter(([what]) => what.startsWith("kill: "));
const listed = (some) => some.map(([what, times]) => `${what.replace("kill: ", "")} ${times}`).join(", ");
console.log(`Done: ${listed(all.filter((entry) => !kills.includes(entry)))}.`);
console.log(`${kills.reduce((sum, [, times]) => sum + times, 0)} kills: ${listed(kills)}.`);
console.log(
  `${played} seeds, ${failed} failed.${failed && !values.seed ? " --seed N replays one, with its steps." : ""}`,
);
process.exitCode = failed > 0 ? 1 : 0;
