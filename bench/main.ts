// npm run bench -- [--peers] [--rounds N] [--only compare|growth]
import fs from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { PI_PACKAGE } from "../test/support/sandbox.ts";
import { compare } from "./compare.ts";
import { CONTENDERS, peersIn } from "./contenders.ts";
import { growth } from "./growth.ts";

const options = { peers: { type: "boolean" }, rounds: { type: "string", default: "5" }, only: { type: "string" } };
const { peers, rounds, only } = parseArgs({ options }).values;
if (!/^[1-9]\d*$/.test(rounds) || ![undefined, "compare", "growth"].includes(only)) {
  console.error("Usage: npm run bench -- [--peers] [--rounds N] [--only compare|growth]");
  process.exit(2);
}

const print = (rows) => console.log(`\n${rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
const { version } = JSON.parse(fs.readFileSync(join(PI_PACKAGE, "package.json"), "utf8"));
console.log(
  `Pi ${version}, Node ${process.versions.node}, ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}`,
);

const scratch = fs.mkdtempSync(join(tmpdir(), "pst-peers-"));
try {
  if (only !== "growth") print(await compare([...CONTENDERS, ...(peers ? peersIn(scratch) : [])], Number(rounds)));
  if (only !== "compare") print(await growth());
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
