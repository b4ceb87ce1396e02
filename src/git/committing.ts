/** Makes the commit that lands, as the user's own would be made, once `verify` and their hooks have passed on it. */
import fs from "node:fs";
import { basename, delimiter, join } from "node:path";
import { messageOf, SubagentError } from "../model/errors.ts";
import { environmentChanges } from "../process/environment.ts";
import { runCommand } from "../process/processes.ts";
import { joined } from "../shared/figures.ts";
import { inert, oneLine } from "../shared/text.ts";
import type { LandingRequest } from "../tree/git-port.ts";
import { type Context, placeOf } from "./branch.ts";
import { OUR_IDENTITY } from "./commits.ts";
import { provide, runSetUp } from "./copies.ts";
import { type Git, GitFailure, type Head, ifNone, outermost } from "./git.ts";
import { park, throwAway } from "./ignored.ts";
import { dropStashOf } from "./rescue.ts";

const HOOKS = ["pre-commit", "commit-msg"] as const;
type Hook = (typeof HOOKS)[number];

const MAX_OUTPUT = 4_000;

/** A check has judged the work, so the agent may be able to fix it. */
export class CheckFailure extends Error {
  readonly check: Hook | "verify";

  constructor(check: Hook | "verify", account: string, output: string) {
    super(`${account}${output ? `:\n${output}` : "."}`);
    this.check = check;
  }
}

interface Proposal extends Pick<LandingRequest, "isUsers" | "verifyTimeoutMs"> {
  head: Head;
  tree: string;
  message: string;
}

/** The folder of the checkout's hooks, if it has one of ours to run. Newer Git also takes hooks from its settings. */
async function hooksFolder(git: Git, root: string): Promise<string | undefined> {
  const folder = await git.run(root, ["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
  const isSet = await git.says(root, ["config", "--get-regexp", "^hook\\..*\\.event$", HOOKS.join("|")]);
  return isSet || HOOKS.some((hook) => fs.existsSync(join(folder, hook))) ? folder : undefined;
}

/** It lies in the repository, where the user's conditional settings apply. Git lists only those in `worktrees/`. */
const ownGitDir = ({ checkout, branch }: Context): string =>
  join(checkout.repository, `subagent-${basename(branch.worktree)}`);

/**
 * Puts the merged result where the agent's worktree was, because its copies name that path. Git is not told of this
 * checkout, so whatever a kill leaves of it is in nobody's way.
 */
async function checkOut(context: Context, { head, tree }: Proposal): Promise<void> {
  const { git, checkout, branch, state, signal } = context;
  const { worktree } = branch;
  const gitDir = ownGitDir(context);
  await state.update({ stage: "half-made" });
  await fs.promises.rm(gitDir, { recursive: true, force: true });
  await Promise.all([gitDir, worktree].map((folder) => fs.promises.mkdir(folder, { recursive: true })));
  // With a `.git` file, Git would set GIT_DIR for a hook, and so for every test that the hook runs.
  await fs.promises.symlink(gitDir, join(worktree, ".git"), "junction");
  await fs.promises.symlink(join(checkout.repository, "hooks"), join(gitDir, "hooks"), "junction");
  await fs.promises.writeFile(join(gitDir, "commondir"), `${checkout.repository}\n`);
  await fs.promises.writeFile(join(gitDir, "HEAD"), `${head.commit}\n`);
  // A repository that keeps its refs in tables reads HEAD from there.
  if (fs.existsSync(join(checkout.repository, "reftable"))) await fs.promises.mkdir(join(gitDir, "reftable"));
  await git.run(worktree, ["update-ref", "--no-deref", "HEAD", head.commit]);
  const showTree = (): Promise<string> => git.run(worktree, ["read-tree", "--reset", "-u", tree]);
  await showTree();
  const { settings } = state.facts;
  const order = {
    settings,
    tracked: await git.list(worktree, ["ls-files", "-z"]),
    signal,
    notes: [],
    isForCheck: true,
  };
  if ((await provide(context, order)) && settings) await runSetUp(context, settings, signal).then(showTree);
}

async function verify(context: Context, command: string, timeoutMs: number): Promise<void> {
  const { checkout, branch, state, signal } = context;
  const cwd = join(branch.worktree, checkout.prefix);
  await fs.promises.mkdir(cwd, { recursive: true });
  const failure = await runCommand({
    command,
    cwd,
    target: state.facts.settings?.target ?? { cwd: branch.target, trusted: false },
    worktree: placeOf(context),
    timeoutMs,
    timeoutKey: "verify_timeout_ms",
    signal,
    show: () => undefined,
  });
  if (failure) throw new CheckFailure("verify", `the check \`${oneLine(command)}\` ${failure.cause}`, failure.output);
}

/** Resolves to the tree and the message as the hooks have left them. */
async function runHooks(context: Context, folder: string, proposal: Proposal): Promise<Proposal> {
  const { git, branch } = context;
  const { worktree } = branch;
  const gitDir = ownGitDir(context);
  const [file, settings] = [join(gitDir, "COMMIT_EDITMSG"), join(gitDir, "hooks.config")];
  // A hook may go by the name of the branch.
  await git.run(worktree, ["symbolic-ref", "HEAD", `refs/heads/${proposal.head.branch}`]);
  await git.run(worktree, ["read-tree", "--reset", "-u", proposal.tree]);
  await fs.promises.writeFile(file, `${proposal.message}\n`);
  // As a plain `-c`, the folder would also apply to any repository that a hook's tests make.
  await git.run(worktree, ["config", "--file", settings, "core.hooksPath", folder]);
  const asUser = git.asUser([`includeIf.gitdir:${basename(gitDir)}.path=${settings}`]);
  // The hooks are the user's own, and may need a program from an environment that the copies lack.
  const changes = environmentChanges(placeOf(context));
  const env = { ...changes, PATH: joined([changes.PATH, process.env.PATH], delimiter) };
  const began = Date.now();
  for (const hook of HOOKS) {
    const args = ["hook", "run", "--ignore-missing", hook, "--", ...(hook === "commit-msg" ? [file] : [])];
    await asUser.run(worktree, args, { env }).catch(async (error: unknown) => {
      await dropStashOf(context, proposal.tree, began).catch(() => undefined);
      if (!(error instanceof GitFailure))
        throw new SubagentError(
          "MERGE_FAILED",
          `Nothing was merged: your ${hook} hook did not end. ${messageOf(error)}.`,
        );
      const output = inert(error.said.slice(-MAX_OUTPUT)).trim();
      throw new CheckFailure(hook, `the ${hook} hook ended with status ${error.status}`, output);
    });
  }
  return {
    ...proposal,
    tree: await git.run(worktree, ["write-tree"]),
    message: await fs.promises.readFile(file, "utf8"),
  };
}

async function checked(context: Context, proposal: Proposal): Promise<Proposal> {
  const { git, agentDir, checkout, branch, state } = context;
  const { verify: command, verifiedTree, parked } = state.facts;
  const isUnverified = command && verifiedTree !== proposal.tree;
  const hooks = proposal.isUsers ? await hooksFolder(git.asUser(), checkout.root) : undefined;
  if (!isUnverified && !hooks) return proposal;
  try {
    await checkOut(context, proposal);
    if (isUnverified) await verify(context, command, proposal.verifyTimeoutMs);
    if (isUnverified) await state.update({ verifiedTree: proposal.tree });
    return hooks ? await runHooks(context, hooks, proposal) : proposal;
  } finally {
    await park(context, outermost([...parked, ...state.facts.copies.paths]));
    await fs.promises.rm(ownGitDir(context), { recursive: true, force: true });
    await throwAway(agentDir, branch.worktree);
  }
}

/** Rejects with a CheckFailure if a check fails. A commit for a lead's worktree never lands itself, and is not signed. */
export async function commitChecked(context: Context, proposal: Proposal): Promise<string> {
  const { root } = context.checkout;
  const git = context.git.asUser();
  const { head, tree, message, isUsers } = await checked(context, proposal);
  const isSigned = isUsers && (await git.run(root, ["config", "--bool", "commit.gpgSign"]).catch(ifNone)) === "true";
  const args = [
    ...(isUsers ? [] : OUR_IDENTITY),
    "commit-tree",
    ...(isSigned ? ["--gpg-sign"] : []),
    "-p",
    head.commit,
    tree,
  ];
  return git.run(root, args, { input: `${message.trim()}\n` }).catch((error: unknown) => {
    const cause = error instanceof GitFailure ? inert(error.said).trim() : messageOf(error);
    throw new SubagentError(
      "MERGE_FAILED",
      `Nothing was merged: Git could not make${isSigned ? " and sign" : ""} the commit.${isSigned ? " Is your key unlocked?" : ""}\n${cause}`,
    );
  });
}
