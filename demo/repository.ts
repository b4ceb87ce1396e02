import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync } from "node:fs";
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

/** With a key made for this run, where there is `ssh-keygen`. */
function signCommits(sandbox) {
  const [key, signers] = [join(sandbox.home, "key"), join(sandbox.home, "signers")];
  if (spawnSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]).status !== 0) return;
  sandbox.write(signers, `demo@example.invalid ${readFileSync(`${key}.pub`)}`);
  const settings = {
    "gpg.format": "ssh",
    "user.signingKey": key,
    "gpg.ssh.allowedSignersFile": signers,
    "commit.gpgSign": "true",
  };
  for (const setting of Object.entries(settings)) git(sandbox, "config", ...setting);
}

/** Makes the sandbox's directory a Git repository with the project in it, and a hook that runs its checks. */
export function makeRepository(sandbox, project) {
  cpSync(project, sandbox.cwd, { recursive: true });
  const files = { ...IGNORED, ".gitignore": "node_modules/\n.env\n" };
  for (const [path, content] of Object.entries(files)) sandbox.write(join(sandbox.cwd, path), content);
  sandbox.write(join(sandbox.home, ".gitconfig"), "[user]\nname = Demo\nemail = demo@example.invalid\n");
  git(sandbox, "init", "--quiet", "--initial-branch=main");
  git(sandbox, "add", "--all");
  git(sandbox, "commit", "--quiet", "--message=Open the shop");
  sandbox.write(join(sandbox.cwd, ".git/hooks/pre-commit"), "#!/bin/sh\nnode check.js\n");
  chmodSync(join(sandbox.cwd, ".git/hooks/pre-commit"), 0o755);
  signCommits(sandbox);
}
