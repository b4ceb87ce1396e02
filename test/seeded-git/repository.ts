/** A temporary project on real Git, and plain ways to look at it. Nothing here is the product's. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";

/** Each write puts one new token in a file, so that any content can be traced to whoever made it. */
export const tokensIn = (text) => text.match(/\b(child|user|copy|setup):\d+/g) ?? [];

export const TRACKED = ["a.txt", "b.txt", "lib/c.txt", "lib/d.txt"];
export const SETUP = "mkdir -p built; echo copy:3 > built/out; echo setup:1 > lock.txt";

export function sh(cwd, script, input = "") {
  const { status, stdout } = spawnSync("sh", ["-c", script], { cwd, input, encoding: "utf8", maxBuffer: 2 ** 28 });
  return { ok: status === 0, text: (stdout ?? "").trimEnd() };
}

export const lines = (cwd, script) => sh(cwd, script).text.split("\n").filter(Boolean);

export const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8") : "");

export const namesIn = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder).sort() : []);

/** Each file below a folder, as `[path, content]`. Links are not followed. */
export function filesIn(folder, skipped = [".git"], below = "") {
  return namesIn(join(folder, below)).flatMap((name) => {
    const path = join(below, name);
    const stats = fs.lstatSync(join(folder, path));
    if (skipped.includes(name)) return [];
    if (stats.isDirectory()) return filesIn(folder, skipped, path);
    return [[path, stats.isSymbolicLink() ? `-> ${fs.readlinkSync(join(folder, path))}` : read(join(folder, path))]];
  });
}

export const tokensBelow = (folder, skipped?) => filesIn(folder, skipped).flatMap(([, text]) => tokensIn(text));

export function createRepository(root) {
  const files = {
    ...Object.fromEntries(TRACKED.map((path, n) => [path, `user:${n}\n`])),
    ".gitignore": "node_modules/\n.env\n*.log\nbuilt/\n",
    ".env": "copy:1\n",
    "node_modules/dep/index.js": "copy:2\n",
  };
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), text);
  }
  sh(root, "git init -q -b main --template= && git add -A && git commit -qm First");
}
