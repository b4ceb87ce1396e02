/** The text of `/agents extensions`. */
import type { Surveyed } from "../../child/loader.ts";
import { quote } from "../../model/errors.ts";
import { DEFAULTS } from "../../model/settings.ts";
import { oneLine } from "../../shared/text.ts";

const REMEDY =
  'To keep one out, add its name to "exclude_extensions" in subagents/setting.json, or in a role file. The setting replaces the default list:';
const SHARING =
  'A child that starts or ends can disturb an extension that shares state. Keep it out, or set "isolation": "process".';

function remarkOn({ trial, keptOutBy, isRoots }: Surveyed): string {
  if (keptOutBy !== undefined) return `by ${quote(keptOutBy)}`;
  if (!trial) return "built in";
  if ("error" in trial) return `fails to load: ${trial.error}`;
  if (trial.isShared) return `loaded once, shares module state with ${isRoots ? "the root" : "other children"}`;
  return `${Math.ceil(trial.ms)} ms`;
}

function line(extension: Surveyed): string {
  const { names, path } = extension;
  return `  ${[names[0] ?? path, remarkOn(extension), ...(names[0] === path ? [] : [path])].map((part) => oneLine(part, 300)).join("  ")}`;
}

export function extensionsText(extensions: Surveyed[], role: string | undefined): string {
  const loaded = extensions.filter(({ keptOutBy }) => keptOutBy === undefined);
  const keptOut = extensions.filter(({ keptOutBy }) => keptOutBy !== undefined);
  const trials = loaded.flatMap(({ trial }) => (trial && "ms" in trial ? trial : []));
  const total = trials.reduce((sum, { ms, isShared }) => sum + (isShared ? 0 : Math.ceil(ms)), 0);
  const child = role ? `A child with the role ${role}` : "A child";
  return [
    loaded.length > 0 ? `${child} loads these for each task, in about ${total} ms:` : `${child} loads no extension.`,
    ...loaded.map(line),
    keptOut.length > 0 ? "Kept out:" : "None is kept out.",
    ...keptOut.map(line),
    ...(trials.some(({ isShared }) => isShared) ? [SHARING] : []),
    `${REMEDY} ${DEFAULTS.exclude_extensions.join(", ")}.`,
  ].join("\n");
}
