import { exec, ROOT } from "./exec.js";
import { runChosenScenarios } from "./spec.js";

const REAL_SUITE_NEEDS = ["git", "tmux"];

const OLDEST_PI = { PI_UNDER_TEST: "baseline" };

/** `command` is split at its spaces, and `more` is not. */
function step(command, more = [], env = { PI_UNDER_TEST: undefined }) {
  console.error(`\n== ${[command, ...more].join(" ")}${env === OLDEST_PI ? " (oldest Pi)" : ""}`);
  const [program, ...args] = command.split(" ");
  return exec(program, [...args, ...more], { env });
}

/** Runs each list in its order. A failure waits for the other lists, so that nothing is left running. */
async function sideBySide(...lists) {
  const runs = lists.map(async (commands) => {
    for (const command of commands) await step(command);
  });
  await Promise.allSettled(runs);
  await Promise.all(runs);
}

/** Every real scenario on both versions of Pi, each in a new process. */
async function allOnRealPi() {
  const anew = ["--world-parameters", '{"reusesPi":false}'];
  for (const env of [undefined, OLDEST_PI]) {
    await step("cucumber-js -p real", anew, env);
    await step("cucumber-js -p process", anew, env);
    await step("vitest run test/integration", [], env);
  }
}

/** A real proof of every clause that needs one, and the main journeys in processes and on the oldest Pi. */
async function enoughOnRealPi() {
  await step("cucumber-js -p real --tags", ["not @extra"]);
  await step("cucumber-js -p process --tags @main");
  await step("vitest run test/integration -t ^(?!.*@extra)");
  await step("cucumber-js -p real --tags", ["@main or @oldest-pi"], OLDEST_PI);
  await step("vitest run root-contract.test pi-compat.test", [], OLDEST_PI);
}

async function test(args) {
  await step("biome check --error-on-warnings .");
  await step("tsc");
  // Each of these keeps only one core busy.
  await sideBySide(
    [
      "node scripts/schema.ts --check",
      "node scripts/trace.ts --check",
      "node scripts/vocabulary.ts",
      "node test/simulation/main.ts 300",
    ],
    ["cucumber-js", "cucumber-js -p false", "cucumber-js -p false-real"],
  );
  await step("vitest run --exclude test/integration");
  await (args.includes("--all") ? allOnRealPi() : enoughOnRealPi());
}

// The baseline package also has a program named `pi`, so the name alone could mean either.
const PI = `${ROOT}/node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js`;

/** One entry per npm script: `run(args)`, the system programs that it `needs`, and whether it uses the `published` packages. */
export const tasks = {
  start: { run: (args) => exec("node", [PI, "-e", ROOT, ...args], { cwd: process.env.INIT_CWD ?? process.cwd() }) },
  demo: { run: (args) => exec("node", ["demo/main.ts", ...args]) },
  picture: { needs: REAL_SUITE_NEEDS, run: () => exec("node", ["scripts/picture.ts"]) },
  schema: { run: () => exec("node", ["scripts/schema.ts"]) },
  bench: { published: true, run: (args) => exec("node", ["bench/main.ts", ...args]) },
  soak: { run: (args) => exec("node", ["test/soak/main.ts", ...args]) },
  simulate: { run: (args) => exec("node", ["test/simulation/main.ts", ...args]) },
  "seeded-git": { needs: ["git"], run: (args) => exec("node", ["test/seeded-git/main.ts", ...args]) },
  test: { needs: REAL_SUITE_NEEDS, published: true, run: test },
  spec: { published: true, run: (args) => (args.length > 0 ? runChosenScenarios(args) : exec("cucumber-js")) },
  "spec:real": {
    needs: REAL_SUITE_NEEDS,
    published: true,
    run: (args) => exec("cucumber-js", ["-p", "real", ...args]),
  },
  mutate: { needs: ["git"], published: true, run: (args) => exec("node", ["scripts/mutate.ts", ...args]) },
  trace: { run: (args) => exec("node", ["scripts/trace.ts", ...args]) },
};
