/** The list of roles that a model is sent with every request, and its way to look up those that are not described. */
import type { Role } from "../model/role.ts";
import { mayRunCommands, type ToolLimits } from "../model/tool-limits.ts";
import { firstOf, largest } from "../shared/figures.ts";
import { oneLine } from "../shared/text.ts";
import type { Delegation } from "../tree/ports.ts";

const MAX_CHARACTERS = 6_000;
/** Less than this of a description is not worth its place. */
const MIN_DESCRIPTION = 40;
const LOOKUP = { results: 10, characters: 600 };

const BY_NAME = 'More roles. To read about some, call with agent_type "?WORDS", which starts nothing:';

function cut(text: string, max: number): string {
  return text.length > max ? `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/** The function gives the role's line, with at most so much of its description. */
function lineOf(role: Role, limits: ToolLimits | undefined): (max: number) => string {
  const description = oneLine(role.description ?? "", MAX_CHARACTERS);
  const shell = `(${mayRunCommands(role, limits) ? "can" : "cannot"} run commands)`;
  return (max) => `- ${role.id}${description && `: ${cut(description, max)}`} ${shell}`;
}

function names(roles: Role[], room: number): string {
  const ids = roles.map(({ id }) => id);
  const first = (count: number): string => `${BY_NAME} ${firstOf(ids, count)}`;
  return ids.length > 0 ? first(largest(ids.length, (count) => first(count).length <= room)) : "";
}

/**
 * Our own folders' roles take the room first, and then the collections from the smallest up. One that cannot be
 * described in what is left is listed by name. `warning` is for the user, if anything was left out.
 */
export function roleList(
  { roles, collections }: Pick<Delegation, "roles" | "collections">,
  limits?: ToolLimits,
): { text: string; warning?: string } {
  const lines = new Map(roles.map((role) => [role, lineOf(role, limits)]));
  const listed = (some: Role[], max: number): string[] => some.map((role) => lines.get(role)?.(max) ?? "");
  const size = (some: Role[], max: number): number => listed(some, max).reduce((sum, line) => sum + line.length + 1, 0);
  if (size(roles, MAX_CHARACTERS) <= MAX_CHARACTERS + 1) return { text: listed(roles, MAX_CHARACTERS).join("\n") };
  const longest = (some: Role[], room: number): number => largest(MAX_CHARACTERS, (max) => size(some, max) <= room);

  const collected = new Set(collections.flat());
  const allOwn = roles.filter((role) => !collected.has(role));
  const ownRoom = MAX_CHARACTERS - 2 * BY_NAME.length;
  const own = allOwn.slice(
    0,
    largest(allOwn.length, (n) => size(allOwn.slice(0, n), MIN_DESCRIPTION) <= ownRoom),
  );
  const ownMax = longest(own, ownRoom);
  const room = MAX_CHARACTERS - size(own, ownMax);

  const others = (some: Role[]): Role[] => roles.filter((role) => !own.includes(role) && !some.includes(role));
  const roomFor = (some: Role[]): number => room - names(others(some), room / 2).length;
  const described: Role[] = [];
  for (const collection of collections.toSorted((a, b) => a.length - b.length)) {
    const more = [...described, ...collection];
    if (size(more, MIN_DESCRIPTION) <= roomFor(more)) described.push(...collection);
  }
  const max = longest(described, roomFor(described));
  const named = others(described);

  const byName = names(named, room - size(described, max));
  const shortest = Math.min(ownMax, max);
  const losses = [
    ...(shortest < MAX_CHARACTERS ? [`at most ${shortest} characters of some descriptions`] : []),
    ...(named.length > 0 ? [`no description of ${named.length}, which it can look up`] : []),
  ];
  return {
    text: [...listed(own, ownMax), ...listed(described, max), ...(byName ? [byName] : [])].join("\n"),
    warning: `The list of ${roles.length} roles is over ${MAX_CHARACTERS} characters, so the model sees ${losses.join(", and ")}. Every role can still be called.`,
  };
}

/** The roles whose id or description has most of the words. A word in the id counts double. */
export function lookUp(roles: Role[], typed: string, limits: ToolLimits | undefined): string {
  const words = typed
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
    .slice(0, 50);
  const scoreOf = ({ id, description = "" }: Role): number =>
    words.reduce(
      (sum, word) =>
        sum + Number(id === word) + 2 * Number(id.includes(word)) + Number(description.toLowerCase().includes(word)),
      0,
    );
  const found = roles
    .map((role) => ({ role, score: scoreOf(role) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, LOOKUP.results)
    .map(({ role }) => lineOf(role, limits)(LOOKUP.characters));
  return `Nothing was started. ${found.length > 0 ? `These roles match best:\n${found.join("\n")}` : "No role matches those words."}`;
}
