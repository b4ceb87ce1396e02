import { AstBuilder, compile, GherkinClassicTokenMatcher, Parser } from "@cucumber/gherkin";
import { filesIn, read } from "./files.ts";

/** Its scenarios are wrong on purpose. */
const NOT_SPEC = "features/false-claims/";

/** A feature, and every rule, scenario and examples table in it. */
function nodesOf(node) {
  const below = node.examples ?? node.children.flatMap(({ rule, scenario }) => rule ?? scenario ?? []);
  return [node, ...below.flatMap((child) => (child.children || child.examples ? nodesOf(child) : child))];
}

function parse(text, file) {
  let count = 0;
  const newId = () => String(count++);
  const document = new Parser(new AstBuilder(newId), new GherkinClassicTokenMatcher()).parse(text);
  const nodes = document.feature ? nodesOf(document.feature) : [];
  return { nodes, gherkinDocument: { ...document, uri: file }, pickles: compile(document, file, newId) };
}

/**
 * Each tag as written, each scenario with its `runs`: the inherited tags of every case that Cucumber makes, and each
 * such case with the `id` by which Cucumber can be asked to run it.
 */
export function readFeatures(root, problems) {
  const tags = [];
  const scenarios = [];
  const cases = [];
  for (const file of filesIn(root, "features", ".feature")) {
    if (file.startsWith(NOT_SPEC)) continue;
    try {
      const { nodes, gherkinDocument, pickles } = parse(read(root, file), file);
      for (const node of nodes) {
        tags.push(...node.tags.map(({ name, location }) => ({ name, file, line: location.line })));
        // A scenario without steps passes, and proves nothing.
        const own = pickles.filter(({ astNodeIds, steps }) => astNodeIds[0] === node.id && steps.length > 0);
        const runs = own.map((pickle) => pickle.tags.map(({ name }) => name));
        for (const [at, pickle] of own.entries())
          cases.push({ id: `${file}:${pickle.location.line}`, tags: runs[at], gherkinDocument, pickle });
        if (runs.length > 0) scenarios.push({ name: node.name, file, line: node.location.line, runs });
      }
    } catch (error) {
      problems.push(`${file}: ${error.message}`);
    }
  }
  return { tags, scenarios, cases };
}

/** This mirrors the default profile in cucumber.js. */
export const runsOnFakes = (tags) => !tags.includes("@real") || tags.includes("@fake");

/** The scenarios of one ID or clause, and where they run. */
export function scenariosOf(id, scenarios) {
  return scenarios.flatMap(({ runs, ...scenario }) => {
    const own = runs.filter((tags) => tags.includes(`@${id}`));
    const real = own.filter((tags) => tags.includes("@real"));
    const isExtra = real.every((tags) => tags.includes("@extra"));
    return own.length > 0 ? { ...scenario, fake: own.some(runsOnFakes), real: real.length > 0, isExtra } : [];
  });
}
