/** `/agents roles`, as a screen and as text, and `/agents new`. */
import { basename, dirname, join } from "node:path";
import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import { allowedTools, deniedTools, type Role, roleDenies } from "../../model/role.ts";
import { NO_MATCHING_SETTINGS } from "../../pi-compat/rules.ts";
import { checkRoleName, type RoleEntry, type UnlistedRoleDir } from "../../roles/folders.ts";
import { notTrusted } from "../../settings/config.ts";
import { changeSetting, writtenSettings } from "../../settings/edit.ts";
import { saveUserFile } from "../../settings/files.ts";
import { counted, joined } from "../../shared/figures.ts";
import { oneLine } from "../../shared/text.ts";
import { modelFor, patternOf } from "../../tree/spawning.ts";
import type { SharedUi } from "../dialogs.ts";
import { hints } from "../rows.ts";
import type { SetUpHost } from "../terminal.ts";
import { framedList } from "./parts.ts";

interface Facts {
  id: string;
  source: string;
  /** Its model, or why it cannot be used. */
  summary: string;
  lines: string[];
}

function toolsText(role: Role): string {
  const only = allowedTools(role)?.filter((tool) => !roleDenies(role, tool));
  if (only) return only.join(", ") || "none";
  const added = role.tools?.flatMap((tool) => (tool.startsWith("+") ? tool.slice(1) : [])).join(", ");
  const denied = deniedTools(role).join(", ");
  return joined(["the usual ones", added && `with ${added}`, denied && `without ${denied}`], ", ");
}

function factsOf({ config, files }: SetUpHost, [id, entry]: [string, RoleEntry]): Facts {
  const { source, role, fault, warnings, ignored } = entry;
  const model = (role && patternOf(modelFor(role, config.settings))) ?? "its parent's";
  const lines = [
    fault ? `refused: ${fault}` : role ? role.description : "disabled",
    role && `Model: ${model} · Tools: ${toolsText(role)}`,
    ...warnings,
    ignored.length > 0 && `ignored: ${ignored.join(", ")}`,
  ];
  return {
    id: oneLine(id),
    source: source.startsWith(files.builtinRoles) ? "(built in)" : oneLine(source, 400),
    summary: joined([fault ? "refused" : role ? oneLine(model) : "disabled", warnings.length > 0 && "warning"]),
    lines: lines.flatMap((line) => (line ? oneLine(line, 400) : [])),
  };
}

async function addFolders({ config, files }: SetUpHost, folders: UnlistedRoleDir[]): Promise<string> {
  if (folders.length === 0) return "There is no folder to add. List others with /agents settings role_dirs.";
  const before = config.delegation.roles.length;
  for (const { entry, project } of folders) {
    const folder = project ? await config.folderFor(project) : files.agentDir;
    await changeSetting(files, folder, "role_dirs", [
      ...[writtenSettings(files, folder).role_dirs ?? []].flat(),
      entry,
    ]);
    config.reread();
  }
  const added = counted(config.delegation.roles.length - before, "role");
  return `Added ${folders.map(({ entry }) => entry).join(" and ")}, with ${added}.`;
}

function screen(
  roles: Facts[],
  skipped: Facts[],
  unlisted: UnlistedRoleDir[],
  theme: Theme,
  done: (path?: string) => void,
): Component {
  const folders = unlisted.map(({ path, entry, settingFile }) => ({
    id: path,
    label: oneLine(entry),
    currentValue: "not read",
    values: ["not read"],
    description: oneLine(`Enter adds this folder's roles, by listing it in ${settingFile}.`, 400),
  }));
  const items = [...roles, ...skipped].map(({ id, source, summary, lines }) => ({
    id,
    label: id,
    currentValue: summary,
    description: [...lines.map((line) => oneLine(line, 150)), source].join("\n"),
  }));
  const adding: [string, string][] = folders.length > 0 ? [["enter", "add a folder"]] : [];
  return framedList([...folders, ...items], {
    title: counted(roles.length, "role"),
    corner: "/agents new NAME",
    theme,
    onChange: done,
    done: () => done(),
    finish: (lines, width) => [
      ...lines.slice(0, -1).map((line) => line.replace(NO_MATCHING_SETTINGS, "No matching roles")),
      ...hints([["type", "to search"], ...adding, ["esc", "back"]], width, theme),
    ],
  });
}

/** Resolves to the text to show, if there is any. */
export async function showRoles(host: SetUpHost & { ui: SharedUi }, typed: string): Promise<string | undefined> {
  const { registry, unlistedRoleDirs: unlisted, settingWarnings, untrustedProject } = host.config.delegation;
  const warnings = [...settingWarnings, ...(untrustedProject ? [notTrusted(untrustedProject)] : [])];
  if (typed === "add") return addFolders(host, unlisted);
  if (typed) throw new Error("Use /agents roles, or /agents roles add.");
  const roles = [...registry.entries].map((entry) => factsOf(host, entry));
  const skipped = registry.skipped.map(({ source, why }) => ({
    id: oneLine(basename(source)),
    source: oneLine(source, 400),
    summary: "skipped",
    lines: [`skipped: ${why}`],
  }));
  if (!host.terminal)
    return [
      ...roles.flatMap(({ id, source, lines }) => [`${id}  ${source}`, ...lines.map((line) => `  ${line}`)]),
      ...skipped.flatMap(({ source, lines }) => [source, `  ${lines.join()}`]),
      ...warnings,
      ...unlisted.map(({ path }) => `${path} is not read. To add its roles: /agents roles add`),
    ].join("\n");
  host.terminal.visit(async ({ inline }) => {
    const chosen = await inline<string>((_tui, theme, done) => screen(roles, skipped, unlisted, theme, done));
    const folders = unlisted.filter(({ path }) => path === chosen);
    if (chosen) host.ui.notify([], await addFolders(host, folders), "info");
  });
  return warnings.join("\n");
}

// `/agents new`.

/** A new file that hides an existing role extends it, so that it keeps that role's limits. */
const template = (name: string, hides: boolean): string => `---
${hides ? `extends: ${name}` : "# extends: explore"}
# Tell the calling model when to choose this role.
description:
# model: haiku
# thinking: low
# tools: read, grep, find, ls
# readonly: true
# isolation: worktree
# maxTurns: 30
---
${hides ? "" : `You are ${name}. `}`;

/** Resolves to the text to show. */
export async function newRole(host: SetUpHost, typed: string, { ui }: ExtensionContext): Promise<string> {
  const { config, files, terminal } = host;
  const [folder, rest] = await host.config.scopeOf(typed);
  const name = rest.toLowerCase().replace(/\.md$/, "");
  if (!name) throw new Error("Say which: /agents new NAME, or /agents new project NAME.");
  checkRoleName(name);
  const path = join(folder, "agents", `${name}.md`);
  const known = config.delegation.registry.entries.get(name);
  const isTaken = known && dirname(known.source) === dirname(path);
  if (isTaken || files.fs.existsSync(path)) throw new Error(`${isTaken ? known.source : path} exists already.`);
  const text = template(name, known?.role !== undefined);
  await saveUserFile(files.fs, path, text);
  const edited = terminal && (await ui.editor(path, text));
  if (edited && edited.trim() !== text.trim()) {
    const isUntouched = !files.fs.existsSync(path) || files.fs.readFileSync(path, "utf8") === text;
    await saveUserFile(files.fs, isUntouched ? path : `${path}.typed`, `${edited}\n`);
    if (!isUntouched) throw new Error(`${path} was changed meanwhile, so what you typed is in ${path}.typed.`);
  }
  config.reread();
  const { fault, source } = config.delegation.registry.entries.get(name) ?? {};
  if (fault) throw new Error(`${source} was refused: ${fault}. Fix it, then run /reload.`);
  if (source !== path) return `${path} was written, but ${source} outranks it here.`;
  return `The role ${name} is ready: try @${name} with a task. After you edit ${path}, run /reload.`;
}
