import fs from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { PI_PACKAGE } from "../test/support/sandbox.ts";
import { bill } from "./bill.ts";
import { compare, HOMES } from "./compare.ts";
import { CONTENDERS, peersIn } from "./contenders.ts";
import { fanOut } from "./fan-out.ts";
import { growth } from "./growth.ts";
import { worktrees } from "./worktrees.ts";

const PARTS = ["bill", ...Object.keys(HOMES), "growth", "worktrees", "fan-out"];

const options = {
  peers: { type: "boolean" },
  rounds: { type: "string", default: "5" },
  only: { type: "string" },
  trial: { type: "string" },
};
const { peers, rounds, only, trial } = parseArgs({ options }).values;
if (!/^[1-9]\d*$/.test(rounds) || ![undefined, ...PARTS].includes(only)) {
  console.error(`Usage: npm run bench -- [--peers] [--rounds N] [--only ${PARTS.join("|")}] [--trial WORD]`);
  process.exit(2);
}

const print = (rows) => console.log(`\n${rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
const { version } = JSON.parse(fs.readFileSync(join(PI_PACKAGE, "package.json"), "utf8"));
console.log(
  `Pi ${version}, Node ${process.versions.node}, ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}`,
);

const scratch = fs.mkdtempSync(join(tmpdir(), "pst-peers-"));
try {
  const runs = (part) => (only ?? (trial ? "growth" : part)) === part;
  const contenders = [...CONTENDERS, ...(peers ? peersIn(scratch) : [])];
  if (runs("bill")) print(await bill(contenders));
  for (const home of Object.keys(HOMES).filter(runs)) print(await compare(home, contenders, Number(rounds)));
  if (runs("growth")) print(await growth(trial));
  if (runs("worktrees")) print(await worktrees(Number(rounds)));
  if (runs("fan-out")) print(await fanOut(Number(rounds)));
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
