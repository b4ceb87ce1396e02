import { join } from "node:path";

export function textOf(content) {
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("");
}

/** A session file's entries, header first. A line that is still being written, or damaged, is left out. */
export function readEntries(fs, file) {
  if (!file || !fs.existsSync(file)) return [];
  return fs
    .readFileSync(file, "utf8")
    .split("\n")
    .flatMap((line) => {
      try {
        return JSON.parse(line);
      } catch {
        return [];
      }
    });
}

/** Every readable parent file in a store, with its `path`. */
export function readParentFiles(fs, agentDir) {
  const directory = join(agentDir, "subagents/sessions");
  const names = fs.existsSync(directory) ? fs.readdirSync(directory).filter((name) => name.endsWith(".json")) : [];
  return names.flatMap((name) =>
    readEntries(fs, join(directory, name)).map((file) => ({ ...file, path: join(directory, name) })),
  );
}
