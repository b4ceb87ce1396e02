/** The list of roles that a model is sent with every request. */

import { largest } from "./figures.ts";
import { oneLine } from "./text.ts";

const MAX_CHARACTERS = 6_000;
/** Less than this of a description says nothing. */
const MIN_DESCRIPTION = 12;

interface Listed {
  id: string;
  description?: string;
}

/** `warning` is for the user, if anything was left out. */
export function roleList(roles: Listed[]): { text: string; warning?: string } {
  const whole = roles.map(({ id, description = "" }) => ({ id, description: oneLine(description, MAX_CHARACTERS) }));
  const lines = (max: number): string[] =>
    whole.map(({ id, description }) =>
      description && max >= MIN_DESCRIPTION ? `- ${id}: ${cut(description, max)}` : `- ${id}`,
    );
  const listAt = (max: number): string => lines(max).join("\n");
  const room = MAX_CHARACTERS - listAt(0).length;
  const sizes = whole.flatMap(({ description }) => description.length || []);
  const fits = (max: number): boolean =>
    sizes.reduce((sum, size) => sum + ": ".length + Math.min(size, max), 0) <= room;
  const max = largest(MAX_CHARACTERS, fits);
  if (max === MAX_CHARACTERS) return { text: listAt(max) };
  const warning = (loss: string): string =>
    `The list of ${roles.length} roles is over ${MAX_CHARACTERS} characters, so the model sees ${loss}. Every role can still be called.`;
  if (max >= MIN_DESCRIPTION)
    return { text: listAt(max), warning: warning(`at most ${max} characters of each description`) };
  if (room >= 0) return { text: listAt(0), warning: warning("only their names") };
  const names = lines(0);
  const first = (count: number): string =>
    [...names.slice(0, count), `And ${names.length - count} more. An unknown agent_type lists all.`].join("\n");
  const count = largest(names.length, (some) => first(some).length <= MAX_CHARACTERS);
  return { text: first(count), warning: warning(`only ${count} of their names`) };
}

function cut(text: string, max: number): string {
  return text.length > max ? `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}
