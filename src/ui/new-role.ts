/** `/agents new`. */
import { dirname, join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { replaceFile } from "../delegation/files.ts";
import { checkRoleName } from "../delegation/role-folder.ts";
import { contextOf, type SetUpHost, scopeOf } from "./set-up.ts";

/** A file that hides another role starts from it, so that it lifts no limit unasked. */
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
  const [folder, rest] = await scopeOf(host, typed);
  const name = rest.toLowerCase().replace(/\.md$/, "");
  if (!name) throw new Error("Say which: /agents new NAME, or /agents new project NAME.");
  checkRoleName(name);
  const path = join(folder, "agents", `${name}.md`);
  const known = contextOf(config).registry.entries.get(name);
  const isTaken = known && dirname(known.source) === dirname(path);
  if (isTaken || files.fs.existsSync(path)) throw new Error(`${isTaken ? known.source : path} exists already.`);
  const text = template(name, known?.role !== undefined);
  replaceFile(files.fs, path, text);
  const edited = terminal && (await ui.editor(path, text));
  if (edited && edited.trim() !== text.trim()) {
    const isUntouched = !files.fs.existsSync(path) || files.fs.readFileSync(path, "utf8") === text;
    replaceFile(files.fs, isUntouched ? path : `${path}.typed`, `${edited}\n`);
    if (!isUntouched) throw new Error(`${path} was changed meanwhile, so what you typed is in ${path}.typed.`);
  }
  config.reread();
  const { fault, source } = contextOf(config).registry.entries.get(name) ?? {};
  if (fault) throw new Error(`${source} was refused: ${fault}. Fix it, then run /reload.`);
  if (source !== path) return `${path} was written, but ${source} outranks it here.`;
  return `The role ${name} is ready: try @${name} with a task. After you edit ${path}, run /reload.`;
}
