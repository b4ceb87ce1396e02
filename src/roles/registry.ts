/** One caller's roles: which file has which id, what each inherits, and the list that a model is shown. */
import { dirname } from "node:path";
import { messageOf, quote, SubagentError } from "../model/errors.ts";
import { allowedTools, askedTools, canWrite, type Role, roleDenies } from "../model/role.ts";
import { mayRunCommands, type ToolLimits } from "../model/tool-limits.ts";
import type { UserFiles } from "../settings/files.ts";
import { largest } from "../shared/figures.ts";
import { oneLine } from "../shared/text.ts";
import { type Found, type RoleEntry, type RoleFolders, readRoleFolders, refused } from "./folders.ts";

const MAX_ANCESTORS = 32;

/**
 * One caller's roles. Of the files with one name, the highest in rank has that name as its id. One from a listed folder
 * or a package also answers to `folder:name`, which is its id if it is outranked. A folder that was refused counts as a
 * refused file of each name that it may have, since the role that it was to replace may allow more.
 */
export class Registry {
  readonly entries = new Map<string, RoleEntry>();
  /** The files of each name, highest rank first. */
  readonly #namesakes = new Map<string, Found[]>();
  readonly #qualified = new Map<string, Found>();
  /** The id of each file that has one. */
  readonly #ids = new Map<Found, string>();
  readonly #unlisted: RoleFolders["unlisted"];
  readonly #builtinRoles: string;

  constructor(files: UserFiles, { ranked, unlisted }: RoleFolders) {
    this.#unlisted = unlisted;
    this.#builtinRoles = files.builtinRoles;
    const byRank = readRoleFolders(files, ranked.toReversed());
    const longIds = new Map<Found, string>();
    const refusedFolders: Found[] = [];
    for (const file of byRank.flatMap(({ found }) => found)) {
      const above = this.#namesakes.get(file.name) ?? [];
      const unread = refusedFolders.findLast((folder) => !file.mayHave && folder.mayHave?.(file.name));
      const hiding =
        unread && !above.some(({ source }) => source === unread.source) ? [{ ...unread, name: file.name }] : [];
      this.#namesakes.set(file.name, [...above, ...hiding, file]);
      if (file.mayHave) refusedFolders.push(file);
      else if (!file.isOwn) longIds.set(file, this.#qualify(file));
    }
    // A long list loses its end, so the built-in roles and the user's own come first.
    const listing = byRank.toReversed().sort((a, b) => Number(b.place.isOwn) - Number(a.place.isOwn));
    for (const file of listing.flatMap(({ found }) => found)) {
      const [first = file] = this.#namesakes.get(file.name) ?? [];
      const isWithdrawn = !first.role && !first.fault;
      const longId = first !== file && !isWithdrawn && longIds.get(file);
      if (!longId || first.mayHave) this.#ids.set(first, file.name);
      if (longId) this.#ids.set(file, longId);
    }
    for (const [file, id] of this.#ids) this.entries.set(id, this.#entry(file, id));
  }

  get roles(): Role[] {
    return [...this.entries.values()].flatMap(({ role }) => role ?? []);
  }

  /** For the user; refusals first. */
  get problems(): string[] {
    const entries = [...this.entries.values()];
    return [
      ...new Set(entries.flatMap(({ source, fault }) => (fault ? `${source} was refused: ${fault}.` : []))),
      ...entries.flatMap(({ source, warnings }) => warnings.map((warning) => `${source}: ${warning}.`)),
    ];
  }

  role(id: string): Role {
    const file = this.#find(id);
    const { role, fault, source } = (file && this.entries.get(this.#ids.get(file) ?? "")) ?? {};
    if (role) return role;
    const choices = `Use one of: ${this.roles.map((known) => known.id).join(", ")}.`;
    if (fault) {
      const why = file?.mayHave ? " It may have a role of this name." : "";
      const message = `${source}: ${fault}.${why} The user must fix it and run /reload. ${choices}`;
      throw new SubagentError("INVALID_AGENT_DEFINITION", message);
    }
    const hints = this.#unlisted.map(
      ({ path, entry, settingFile }) =>
        ` The roles in ${path} are not read: the user can add "${entry}" to role_dirs in ${settingFile}, or use /agents roles.`,
    );
    throw new SubagentError("AGENT_TYPE_NOT_FOUND", `There is no role ${quote(id)}. ${choices}${hints.join("")}`);
  }

  #find(typed: string): Found | undefined {
    const id = typed.toLowerCase();
    const file = this.#namesakes.get(id)?.[0] ?? this.#qualified.get(id);
    return file ?? (id === "general-purpose" ? this.#find("general") : undefined);
  }

  /** Puts as many of the file's folders before its name as it takes to be unique. */
  #qualify(file: Found): string {
    const folders = dirname(file.source)
      .toLowerCase()
      .split(/[/\\]/)
      .map((folder) => folder.replace(/^\./, "").replace(/[^a-z0-9_.-]+/g, "-"));
    let id = file.name;
    if (folders.at(-1) === "agents") folders.pop();
    do id = `${folders.pop() || "_"}:${id}`;
    while (this.#qualified.has(id));
    this.#qualified.set(id, file);
    return id;
  }

  /** The file that this one outranks. For the lowest-ranked file of a name, that is the built-in role, if any. */
  #below(file: Found): Found | undefined {
    const namesakes = this.#namesakes.get(file.name) ?? [];
    const builtin = namesakes.find(({ source }) => dirname(source) === this.#builtinRoles);
    return file === builtin ? undefined : (namesakes[namesakes.indexOf(file) + 1] ?? builtin);
  }

  /** The file that `extends` names. With its own name, a file means the one that it outranks. */
  #base(file: Found, id: string): Found | undefined {
    const named = this.#find(id);
    return id === file.name || named === file ? this.#below(file) : named;
  }

  /** The file's role with all that it inherits. Throws an Error whose message is the cause. */
  #resolve(file: Found, heirs: Found[] = []): Role | undefined {
    if (!file.role || !file.base) return file.role;
    const { id, unset } = file.base;
    const line = [...heirs, file];
    const base = this.#base(file, id);
    const fault = (cause: string): Error =>
      new Error(`"extends" ${cause}: ${[...line.map(({ name }) => name), id].join(" > ")}`);
    if (!base) throw fault(`names ${quote(id)}, but there is no ${id === file.name ? "earlier" : "such"} role`);
    if (line.includes(base)) throw fault("goes in a circle");
    if (line.length > MAX_ANCESTORS) throw fault(`goes through more than ${MAX_ANCESTORS} roles`);
    const inherited = this.#resolve(base, line);
    if (!inherited) throw fault(`needs ${base.source}, which is ${base.fault ? "refused" : "disabled"}`);
    return extended(inherited, file.role, unset);
  }

  #entry(file: Found, id: string): RoleEntry {
    try {
      const role = this.#resolve(file);
      if (!role || !file.role) return file;
      const warnings = [...file.warnings];
      const lost = lostTools(file.role, role);
      if (lost.length > 0) warnings.push(`it lists ${lost.join(", ")}, which the role that it extends denies`);
      if (id === file.name && this.#widens(file, role))
        warnings.push(
          `it replaces a read-only role with one that can write; add "extends: ${id}" to keep the limits, or "readonly: false" if that is meant`,
        );
      return { ...file, role: { ...role, id }, warnings };
    } catch (error) {
      return refused(file.source, messageOf(error));
    }
  }

  #widens(file: Found, role: Role): boolean {
    const below = this.#below(file);
    if (!below || role.readonly === false || file.base?.id === file.name || !canWrite(role)) return false;
    try {
      const replaced = this.#resolve(below);
      return replaced !== undefined && !canWrite(replaced);
    } catch {
      // A role that is refused had no limits to lose.
      return false;
    }
  }
}

// What a role takes from the one that it extends or replaces.

/** `unset` are the keys that the file sets back to their default, as `model: inherit` does. */
function extended(base: Role, own: Role, unset: string[]): Role {
  const inherited = { ...base };
  for (const key of unset) Reflect.deleteProperty(inherited, key);
  const role = { ...inherited, ...own, prompt: [base.prompt, own.prompt].filter(Boolean).join("\n\n") };
  const denied = [...(inherited.disallowedTools ?? []), ...(own.disallowedTools ?? [])];
  if (own.tools && !allowedTools(own) && inherited.tools) {
    const names = (sign: string): string[] =>
      (own.tools ?? []).filter((entry) => entry.startsWith(sign)).map((entry) => entry.slice(1));
    const allowed = allowedTools(inherited);
    const earlier = inherited.tools.filter((entry) => !names("+").includes(entry.slice(1)));
    role.tools = [...new Set(allowed ? [...allowed, ...names("+")] : [...earlier, ...own.tools])];
    if (allowed) denied.push(...names("-"));
  }
  return denied.length > 0 ? { ...role, disallowedTools: [...new Set(denied)] } : role;
}

/** The tools that the file asks for, and that only what it inherits denies. */
function lostTools(own: Role, whole: Role): string[] {
  return askedTools(own).filter((tool) => roleDenies(whole, tool) && !roleDenies(own, tool));
}

// The list of roles that a model is sent with every request.

const MAX_CHARACTERS = 6_000;
/** Less than this of a description says nothing. */
const MIN_DESCRIPTION = 12;

/** `warning` is for the user, if anything was left out. */
export function roleList(roles: Role[], limits?: ToolLimits): { text: string; warning?: string } {
  const whole = roles.map((role) => ({
    id: role.id,
    description: oneLine(role.description ?? "", MAX_CHARACTERS),
    shell: ` (${mayRunCommands(role, limits) ? "can" : "cannot"} run commands)`,
  }));
  const lines = (max: number): string[] =>
    whole.map(({ id, description, shell }) =>
      max < MIN_DESCRIPTION ? `- ${id}` : `- ${id}${description && `: ${cut(description, max)}`}${shell}`,
    );
  const listAt = (max: number): string => lines(max).join("\n");
  const room = MAX_CHARACTERS - listAt(0).length;
  const fits = (max: number): boolean =>
    whole.reduce((sum, { description, shell }) => sum + 2 + Math.min(description.length, max) + shell.length, 0) <=
    room;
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
