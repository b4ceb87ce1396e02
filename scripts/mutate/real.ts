import { Failure } from "../exec.js";
import { runCommand } from "./command.ts";

/** Runs scenarios on the real Pi. Nothing is known of what they reach, so each mutant meets all that it is given. */
export class RealPi {
  #baselines = new Map();
  #verdicts = new Map();

  constructor(copy) {
    this.copy = copy;
  }

  #run(profile, ids, options) {
    return runCommand(this.copy, ["cucumber-js", "-p", profile, "--parallel", "0", "--fail-fast", ...ids], options);
  }

  /** Clauses share scenarios and pointers, so the same run is often wanted twice. */
  #once(results, key, run) {
    if (!results.has(key)) results.set(key, run());
    return results.get(key);
  }

  async #fails(profile, cases, mutant) {
    const ids = cases.filter(({ tags }) => tags.includes(`@${profile}`)).map(({ id }) => id);
    if (ids.length === 0) return false;
    const key = `${profile} ${ids}`;
    const baseline = await this.#once(this.#baselines, key, () => this.#run(profile, ids));
    if (baseline.failed) throw new Failure(`On the real Pi, a scenario fails with no mutant:\n${baseline.output}`);
    const options = { mutant, limit: 60_000 + 3 * baseline.ms };
    return (await this.#once(this.#verdicts, `${key} ${mutant.id}`, () => this.#run(profile, ids, options))).failed;
  }

  async notice(mutant, cases) {
    if (await this.#fails("real", cases, mutant)) return true;
    return mutant.file.startsWith("src/process/") && this.#fails("process", cases, mutant);
  }
}
