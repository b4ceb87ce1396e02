import { Failure } from "../exec.js";
import { crowdsOf, sift } from "./crowds.ts";
import { inLanes, LANES } from "./lanes.ts";
import { likeliestFirst } from "./order.ts";
import { WorkerHandle } from "./worker-handle.ts";

/** How many tests a mutant meets alone before it joins a crowd, and the size of a crowd. */
const [FIRST_TRIES, CROWD] = [8, 12];

/** Runs tests of one `kind`, "scenarios" or "seeds", on the fakes. A test is an object with an `id`. */
export class Fakes {
  /** The files that the tests import. */
  loaded = new Set();
  #atLoad = new Set();
  #catches = [];

  constructor(copy, kind) {
    this.kind = kind;
    this.workers = Array.from({ length: LANES }, () => new WorkerHandle(copy, kind));
  }

  /** Runs each test with no mutant, and notes on it how long it takes and which mutants it reaches. */
  survey(tests) {
    return inLanes(`Surveying ${this.kind}`, tests, async (test, lane) => {
      const { failure, ms, hits, atLoad, loaded } = await this.workers[lane].ask(
        { id: test.id, survey: true },
        120_000,
      );
      if (failure) throw new Failure(`Of the ${this.kind}, ${test.id} fails with no mutant:\n${failure}`);
      Object.assign(test, { ms, hits });
      for (const file of loaded) this.loaded.add(file);
      for (const id of Object.keys(atLoad)) this.#atLoad.add(id);
    });
  }

  /** A static mutant is in code that runs while its module loads, such as a constant. Any test may depend on it. */
  isStatic = ({ id }) => this.#atLoad.has(id);
  reaches = (test, mutant) => this.isStatic(mutant) || mutant.id in test.hits;

  #ask(worker, { id, ms, hits }, mutants, atLoad) {
    const hitLimit = mutants.reduce((sum, mutant) => sum + 100 * (hits[mutant.id] ?? 0), 10_000);
    const request = { id, mutants: mutants.map(({ id }) => id), atLoad, hitLimit, stepLimit: 500 + 5 * ms };
    return worker.ask(request, 10_000 + 15 * ms);
  }

  async #run(worker, test, mutants, retried = false) {
    const atLoad = mutants.filter(this.isStatic).map(({ id }) => id);
    const { failure, dead, met = [] } = await this.#ask(worker, test, mutants, atLoad);
    if (failure && !dead && !retried && mutants.length === 1) {
      // On a busy machine a sound step may time out, but hardly twice.
      if (failure.includes("timed out")) return this.#run(worker, test, mutants, true);
      // A failure that stays when the mutant goes comes from what an earlier mutant left in the process.
      if (atLoad.length === 0 && (await this.#ask(worker, test, [], [])).failure) {
        worker.stop();
        return this.#run(worker, test, mutants, true);
      }
    }
    return { failed: Boolean(failure), missed: mutants.filter(({ id }) => !met.includes(id) && !atLoad.includes(id)) };
  }

  /** Resolves to the mutants of the crowd that are noticed. */
  async #sift(crowd, tests, lane) {
    const run = (test, mutants) => this.#run(this.workers[lane], test, mutants);
    const noticed = await sift(crowd, tests, { reaches: this.reaches, run });
    for (const [mutant, test] of noticed) this.#catches.push({ mutant, test });
    return [...noticed.keys()];
  }

  #likeliest(mutant, tests) {
    const reaching = tests.filter((test) => this.reaches(test, mutant));
    return likeliestFirst(mutant, reaching, this.#catches);
  }

  async notice(mutant, tests, lane) {
    return (await this.#sift([mutant], this.#likeliest(mutant, tests), lane)).length > 0;
  }

  /** Resolves to the mutants that are noticed. If `exact`, no two are ever on at once. */
  async noticeAll(mutants, tests, exact) {
    const noticed = [];
    const stubborn = [];
    // Static ones come last: they need the modules evaluated again, and by then the good tests are known.
    const queue = mutants.toSorted((a, b) => this.isStatic(a) - this.isStatic(b));
    await inLanes(`Mutants against ${this.kind}`, queue, async (mutant, lane) => {
      const likeliest = this.#likeliest(mutant, tests);
      // Finding the culprit in a crowd of static mutants is dear, so they get more tries alone.
      const tries = exact ? Infinity : FIRST_TRIES * (this.isStatic(mutant) ? 5 : 1);
      if (await this.notice(mutant, likeliest.slice(0, tries), lane)) noticed.push(mutant);
      else if (likeliest.length > tries) stubborn.push(mutant);
    });
    const crowds = [...Map.groupBy(stubborn, this.isStatic).values()].flatMap((alike) => crowdsOf(alike, CROWD));
    await inLanes("Crowds of likely survivors", crowds, async (crowd, lane) => {
      noticed.push(...(await this.#sift(crowd, likeliestFirst(crowd[0], tests, this.#catches), lane)));
    });
    return noticed;
  }

  stop() {
    for (const worker of this.workers) worker.stop();
  }
}
