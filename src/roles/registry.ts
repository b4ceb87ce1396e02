/** One caller's roles: which file has which id, what each inherits, and the list that a model is shown. */
import { dirname } from "node:path";
import { messageOf, quote, SubagentError } from "../model/errors.ts";
import { allowedTools, askedTools, canWrite, type Role, roleDenies } from "../model/role.ts";
import type { UserFiles } from "../settings/files.ts";
import { shown } from "../shared/checking.ts";
import { type Found, type RoleEntry, type RoleFolders, readRoleFolders, refused, type Skipped } from "./folders.ts";

const MAX_ANCESTORS = 32;

/**
 * One caller's roles. Of the files with one name, the highest in rank has that name as its id. One from a listed folder
 * or a package also answers to `folder:name`, which is its id if it is outranked. A folder that was refused counts as a
 * refused file of each name that it may have, since the role that it was to replace may allow more.
 */
export class Registry {
  readonly entries = new Map<string, RoleEntry>();
  readonly skipped: Skipped[];
  /** The roles of each listed folder and package. */
  readonly collections: Role[][];
  /** By each `name` key, alone or after its folder, the file of highest rank that has it. */
  readonly #aliases = new Map<string, Found>();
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
      const folder = longIds.get(file)?.slice(0, -file.name.length) ?? "";
      for (const alias of file.alias ? [file.alias, folder + file.alias] : [])
        if (!this.#aliases.has(alias)) this.#aliases.set(alias, file);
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
    this.skipped = listing.flatMap(({ skipped }) => skipped);
    this.collections = listing
      .filter(({ place }) => !place.isOwn)
      .map(({ found }) => found.flatMap((file) => this.#entryOf(file)?.role ?? []));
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
    const { role, fault, source } = (file && this.#entryOf(file)) ?? {};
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

  #entryOf(file: Found): RoleEntry | undefined {
    return this.entries.get(this.#ids.get(file) ?? "");
  }

  #find(typed: string): Found | undefined {
    const id = typed.toLowerCase();
    const aliased = this.#aliases.get(id);
    // An own file that is outranked has no id, and its name goes to the file that replaces it.
    const byAlias = aliased && (this.#ids.has(aliased) ? aliased : this.#namesakes.get(aliased.name)?.[0]);
    const file = this.#namesakes.get(id)?.[0] ?? this.#qualified.get(id) ?? byAlias;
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
      const lost = file.base ? lostTools(file.role, role) : [];
      if (lost.length > 0) warnings.push(`it lists ${lost.join(", ")}, which the role that it extends denies`);
      if (file.alias && file.alias !== file.name && this.#find(file.alias) !== file)
        warnings.push(`its name ${shown(file.alias)} belongs to another role, so call it as "${id}"`);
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
