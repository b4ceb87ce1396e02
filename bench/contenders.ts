/** Who is measured. `call` is the tool call that starts one background child, with otherwise default settings. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { REPOSITORY } from "../test/support/sandbox.ts";

const subagent = (name, prompt) => ({ name: "subagent", args: { name, prompt } });

export const OURS = { name: "ours", packages: [REPOSITORY], call: subagent };

export const CONTENDERS = [
  { name: "bare", packages: [] },
  { name: "floor", packages: [join(import.meta.dirname, "floor.ts")], call: subagent },
  OURS,
  { ...OURS, name: "ours, process", settings: { isolation: "process" } },
];

/** The quickest of the others, which the targets name. */
export const PEER = "@tintinweb/pi-subagents";

const PEERS = [
  {
    name: PEER,
    version: "0.19.0",
    call: (description, prompt) => ({
      name: "Agent",
      args: { subagent_type: "general-purpose", description, prompt, run_in_background: true },
    }),
  },
  {
    name: "pi-subagents",
    version: "0.88.1",
    call: (_name, task) => ({ name: "subagent", args: { agent: "delegate", task, async: true } }),
  },
];

/** Installs the peers from npm, without running their install scripts. */
export function peersIn(directory) {
  const flags = ["--prefix", directory, "--legacy-peer-deps", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", ...flags, ...PEERS.map(({ name, version }) => `${name}@${version}`)], {
    stdio: ["ignore", 2, 2],
  });
  return PEERS.map((peer) => ({ ...peer, packages: [join(directory, "node_modules", peer.name)] }));
}

/** The extensions of the crowded home, which `test/published` pins. */
export const CROWD = [
  "pi-mcp-adapter",
  "pi-plan-mode",
  "@juicesharp/rpiv-todo",
  "@juicesharp/rpiv-ask-user-question",
].map((name) => join(REPOSITORY, "test/published/node_modules", name));
