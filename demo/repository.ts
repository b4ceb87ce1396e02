import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";

/** What a working copy has and Git does not. The project's checks need both the package and the setting. */
const IGNORED = {
  ".env": "CURRENCY=$\n",
  "node_modules/tiny-check/package.json": '{ "name": "tiny-check", "type": "module", "main": "index.js" }\n',
  "node_modules/tiny-check/index.js": "export const same = Object.is;\n",
};

export function git({ cwd, env }, ...args) {
  return execFileSync("git", args, { cwd, env, encoding: "utf8" });
}

/** Makes the sandbox's directory a Git repository with the project in it. */
export function makeRepository(sandbox, project) {
  cpSync(project, sandbox.cwd, { recursive: true });
  const files = { ...IGNORED, ".gitignore": "node_modules/\n.env\n" };
  for (const [path, content] of Object.entries(files)) sandbox.write(join(sandbox.cwd, path), content);
  sandbox.write(join(sandbox.home, ".gitconfig"), "[user]\nname = Demo\nemail = demo@example.invalid\n");
  git(sandbox, "init", "--quiet", "--initial-branch=main");
  git(sandbox, "add", "--all");
  git(sandbox, "commit", "--quiet", "--message=Open the shop");
}
