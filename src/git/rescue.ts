/** Keeps reachable, under `refs/subagents/`, the commits that no branch of the agent's holds. */
import fs from "node:fs";
import { basename, join, relative } from "node:path";
import { ifMissing } from "../shared/fs.ts";
import { oneLine } from "../shared/text.ts";
import { type Context, gitDirOf, gitIn, refOf } from "./branch.ts";
import { currentBranch, type Git, ifFailed } from "./git.ts";

const MAX_LISTED = 10;

/**
 * `commits` and `stash` are named in each report. `landed` and `deleted` hold the tips of branches that are gone, and
 * `base` what the agent's work is measured from.
 */
type Kind = "commits" | "stash" | "landed" | "deleted" | "base";

export const refsFolder = ({ branch }: Context): string => `refs/subagents/${basename(branch.name)}`;

const refsOf = (context: Context, kind: Kind): string => `${refsFolder(context)}/${kind}`;

export function keepCommits(context: Context, kind: Kind, commits: string[]): Promise<void> {
  return changeRefs(context.git, context.checkout.root, "update", refsOf(context, kind), commits);
}

export async function dropCommits(context: Context, kind: Kind): Promise<void> {
  const { git, checkout } = context;
  const entries = await entriesUnder(git, checkout.root, refsOf(context, kind));
  await changeRefs(
    git,
    checkout.root,
    "delete",
    refsOf(context, kind),
    entries.map(({ commit }) => commit),
  );
}

/** How a reflog says that a commit was made, and not only checked out. */
const MAKES =
  /^\S+ ((commit|revert|am|cherry-pick)\b[^:]*: (?!fast-forward$)|[^:]*\((pick|reword|edit|squash|fixup|continue|merge)\): |[^:]*: Merge made by)/;

const movesIn = (log: string): string[] =>
  [...log.matchAll(/^\w+ (?!0+ )(\w+) [^\t\n]*\t?(.*)/gm)].map(([, commit, how]) => `${commit} ${how}`);

const madeBy = (moves: string[]): string[] => moves.filter((move) => MAKES.test(move)).map(commitIn);

const isListed = (context: Context): boolean => fs.existsSync(join(gitDirOf(context), "gitdir"));

export async function madeInWorktree(context: Context): Promise<string[]> {
  return isListed(context) && context.state.facts.stage !== "half-made" ? madeBy(await movesOf(context)) : [];
}

/** Whether the worktree has moved on from this commit by commits and amends alone. */
export async function hasOnlyCommitted(context: Context, since: string): Promise<boolean> {
  const moves = isListed(context) ? await movesOf(context) : [];
  const later = moves.slice(moves.findLastIndex((move) => commitIn(move) === since) + 1);
  return later.length > 0 && later.every((move) => /^\S+ commit/.test(move));
}

const commitIn = (line: string): string => line.split(" ")[0] ?? "";

const isOwn = ({ branch }: Context, { subject }: StashEntry): boolean => subject.includes(` ${branch.name}: `);

/** The newest of the commits that these lead to and `holders` do not. */
async function tipsOf({ git, checkout }: Context, commits: string[], holders: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const args = ["rev-list", "--parents", "--ignore-missing", "--stdin", "--not", ...holders, "--"];
  const lines = await git.lines(checkout.root, args, { input: `${commits.join("\n")}\n` });
  const parents = new Set(lines.flatMap((line) => line.split(" ").slice(1)));
  return lines.map(commitIn).filter((commit) => !parents.has(commit));
}

const readIfThere = async (file: string): Promise<string> =>
  (await fs.promises.readFile(file, "utf8").catch(ifMissing)) ?? "";

/** Each commit that the worktree has had, oldest first, with how it got there. Git will not list them if HEAD is on no commit. */
async function movesOf(context: Context): Promise<string[]> {
  const gitDir = gitDirOf(context);
  const log = await readIfThere(join(gitDir, "logs", "HEAD"));
  if (log) return movesIn(log);
  // A repository that keeps its refs in tables has no such file.
  const args = [
    "log",
    "--walk-reflogs",
    "--ignore-missing",
    "--format=%H %gs",
    `worktrees/${basename(gitDir)}/HEAD`,
    "--",
  ];
  return (await context.git.lines(context.checkout.root, args)).reverse();
}

/** The changes that a rebase or a merge has put aside until it ends. Nothing but a file in Git's folder knows them. */
async function autostashes(context: Context): Promise<string[]> {
  const files = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];
  const texts = await Promise.all(files.map((file) => readIfThere(join(gitDirOf(context), file))));
  return texts.flatMap((text) => text.match(/^[0-9a-f]{40,}/) ?? []);
}

/** What the agent committed off its branch, and whatever else it checked out that no ref holds. */
async function leftBehind(context: Context): Promise<string[]> {
  const { git, checkout, branch, state } = context;
  const [moves, shelved, current] = await Promise.all([
    movesOf(context),
    autostashes(context),
    currentBranch(git, checkout.root),
  ]);
  const isLook = (move: string): boolean => /^\S+ (checkout|reset|[^:]*\(start\)):/.test(move);
  const merged = [branch.name, current].filter(Boolean).map((name) => refOf({ name }));
  const tips = await Promise.all([
    tipsOf(context, [...moves.filter((move) => !isLook(move)).map(commitIn), ...shelved], merged),
    tipsOf(context, moves.filter(isLook).map(commitIn), [
      "--branches",
      "--tags",
      "--remotes",
      `--glob=${refsOf(context, "base")}`,
    ]),
  ]);
  return tips.flat().filter((commit) => commit !== state.facts.base?.commit);
}

/** Of the stash entries that were noted, keeps those that have left the stash, and lets go of the rest. */
async function keepTaken(context: Context): Promise<void> {
  const { git, checkout } = context;
  const folder = notedFolder(gitDirOf(context));
  const noted = await entriesUnder(git, checkout.root, folder);
  const commitsOf = (entries: StashEntry[]): string[] => entries.map(({ commit }) => commit);
  const still = commitsOf(noted.length > 0 ? await stashOf(git, checkout.root) : []);
  const gone = noted.filter((entry) => !isOwn(context, entry) && !still.includes(entry.commit));
  await keepCommits(context, "stash", commitsOf(gone));
  await changeRefs(git, checkout.root, "delete", folder, commitsOf(noted));
}

/** The repositories of a worktree's submodules, which lie inside Git's folder for it, by their paths from there. */
function submodulesIn(gitDir: string, below = "modules"): string[] {
  const folder = join(gitDir, below);
  if (fs.existsSync(join(folder, "HEAD"))) return [below, ...submodulesIn(gitDir, join(below, "modules"))];
  const entries = fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  return entries.flatMap((entry) => (entry.isDirectory() ? submodulesIn(gitDir, join(below, entry.name)) : []));
}

/** Copies the commits made in a submodule to the user's own, or if they have none, keeps its whole repository. */
export async function rescueSubmodules(context: Context): Promise<void> {
  const { git, checkout, state } = context;
  for (const name of submodulesIn(gitDirOf(context))) {
    const [from, users] = [join(gitDirOf(context), name), join(checkout.repository, name)];
    const inside = (...args: string[]): string[] => ["--git-dir=.", "--work-tree=.", ...args];
    const moves = await git
      .lines(from, inside("log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--"))
      .catch(ifFailed);
    const [newest, ...older] = madeBy(moves ?? []);
    if (!newest) continue;
    const refs = [...new Set([newest, ...older])].map((commit) => `${commit}:${refsOf(context, "commits")}/${commit}`);
    const fetch = inside(
      "-c",
      "protocol.file.allow=always",
      "fetch",
      "--no-tags",
      "--no-recurse-submodules",
      from,
      ...refs,
    );
    const isFetched = (await git.run(users, fetch).catch(ifFailed)) !== undefined;
    const copy = join(state.folder, `submodule-${newest.slice(0, 12)}`);
    if (!isFetched) await fs.promises.cp(from, copy, { recursive: true });
    const where = isFetched ? `in your own, under ${refsOf(context, "commits")}/` : `in the Git directory ${copy}`;
    const note = `Its commit ${newest.slice(0, 12)} in the submodule ${relative("modules", name)} is kept ${where}`;
    await state.update({ inSubmodules: [...new Set([...(state.facts.inSubmodules ?? []), note])] });
  }
}

/** Call before Git's folder for the worktree is removed, since the reflog goes with it. */
export async function rescue(context: Context): Promise<void> {
  const { branch, stage } = context.state.facts;
  if (isListed(context) && stage !== "half-made") await keepCommits(context, "commits", await leftBehind(context));
  // Without facts it has had no task, and so nothing was noted.
  if (branch) await keepTaken(context);
}

function commitList(entries: StashEntry[]): string {
  const lines = entries
    .slice(0, MAX_LISTED)
    .map(({ commit, subject }) => `${commit.slice(0, 12)} ${oneLine(subject, 72)}`);
  return [...lines, ...(entries.length > MAX_LISTED ? [`and ${entries.length - MAX_LISTED} more`] : [])].join("\n");
}

export async function rescueNotes(context: Context): Promise<string[]> {
  const { git, checkout } = context;
  const kept = (kind: Kind): Promise<StashEntry[]> =>
    entriesUnder(git, checkout.root, refsOf(context, kind), "--no-merged=HEAD");
  const [commits, taken, stash] = await Promise.all([kept("commits"), kept("stash"), stashOf(git, checkout.root)]);
  const gone = taken.filter(({ commit }) => !stash.some((entry) => entry.commit === commit));
  const own = stash.filter((entry) => isOwn(context, entry));
  const putBack = `To put one back: ${gitIn(checkout.root)} stash store COMMIT`;
  const notes: [StashEntry[], string][] = [
    [commits, `It made commits that are not on its branch. They are kept under ${refsOf(context, "commits")}/:`],
    [gone, `These entries left the user's stash while it worked, and its work may include them. ${putBack}`],
    [own, "It left changes in the stash, which are not on its branch:"],
  ];
  return notes.flatMap(([entries, lead]) => (entries.length > 0 ? `${lead}\n${commitList(entries)}` : []));
}

// All worktrees share one stash, so an agent can take an entry of the user's. A ref holds each while it works.

interface StashEntry {
  commit: string;
  subject: string;
}

const entryOf = (line: string): StashEntry => ({
  commit: line.slice(0, line.indexOf(" ")),
  subject: line.slice(line.indexOf(" ") + 1),
});

/** `gitDir` is Git's own folder for the worktree. */
export const notedFolder = (gitDir: string): string => `refs/subagents/noted/${basename(gitDir)}`;

async function stashOf(git: Git, cwd: string): Promise<StashEntry[]> {
  return (await git.lines(cwd, ["stash", "list", "--format=%H %s"])).map(entryOf);
}

async function entriesUnder(git: Git, cwd: string, folder: string, ...options: string[]): Promise<StashEntry[]> {
  return (await git.lines(cwd, ["for-each-ref", ...options, "--format=%(objectname) %(subject)", folder])).map(entryOf);
}

/** Makes or deletes a ref in the folder for each commit, named after it. */
async function changeRefs(
  git: Git,
  cwd: string,
  verb: "update" | "delete",
  folder: string,
  commits: string[],
): Promise<void> {
  const input = [...new Set(commits)].map((commit) => `${verb} ${folder}/${commit} ${commit}\n`).join("");
  if (input) await git.run(cwd, ["update-ref", "--stdin"], { input });
}

/** A hook that is ended may leave its backup of the merged result on top of the user's stash. */
export async function dropStashOf(
  { git, checkout: { root } }: Context,
  tree: string,
  madeAfter: number,
): Promise<void> {
  const entries = await git.lines(root, ["stash", "list", "--format=%ct %gd"]);
  const [time, name = ""] = entries[0]?.split(" ") ?? [];
  if (Number(time) < Math.floor(madeAfter / 1000) || !name) return;
  if ((await git.run(root, ["rev-parse", `${name}^2^{tree}`])) === tree)
    await git.run(root, ["stash", "drop", "--quiet", name]);
}

export async function noteStash(git: Git, worktree: string, gitDir: string): Promise<void> {
  const commits = (await stashOf(git, worktree)).map(({ commit }) => commit);
  await changeRefs(git, worktree, "update", notedFolder(gitDir), commits);
}
