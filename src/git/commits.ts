/** Commits and merges that are made in Git's object store alone. They run no hooks, and change no branch or file. */
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { ifMissing } from "../shared/fs.ts";
import type { Context } from "./branch.ts";
import { GitFailure, withoutSlash } from "./git.ts";

/** For commits that never land, so that they can be made where Git has no identity. */
export const OUR_IDENTITY = ["-c", "user.name=pi-subagent-tree", "-c", "user.email=subagent@localhost"];

/** The subjects of the commits on a branch that are not the agent's work. */
export const SUBJECTS = {
  working: "Uncommitted work in the checkout",
  setUp: "What worktree_setup changed",
  start: "A newer start for a subagent",
};

export interface Trial {
  tree: string;
  /** Undefined if the merge is clean. */
  conflicts?: string[];
}

/** One file's difference between two trees. */
export interface Change {
  path: string;
  oldMode: string;
  mode: string;
  oldId: string;
}

/** `content` is a tree, or a commit whose tree is meant. */
export function commitTree(
  { git, checkout }: Context,
  content: string,
  parents: string[],
  subject: string,
): Promise<string> {
  const options = [...new Set(parents)].flatMap((parent) => ["-p", parent]);
  return git.run(checkout.root, [...OUR_IDENTITY, "commit-tree", `${content}^{tree}`, ...options, "-m", subject]);
}

export async function treesOf({ git, checkout }: Context, ...commits: string[]): Promise<string[]> {
  const trees = commits.map((commit) => `${commit}^{tree}`);
  return (await git.about(checkout.root, ["rev-parse"], trees)).split("\n");
}

export async function haveSameFiles(context: Context, one: string, other: string): Promise<boolean> {
  return one === other || new Set(await treesOf(context, one, other)).size === 1;
}

/** With `winner`, lines that conflict are taken from that side. */
export async function tryMerge(
  context: Context,
  ours: string,
  theirs: string,
  winner?: "ours" | "theirs",
): Promise<Trial> {
  const { git, checkout } = context;
  // `merge-tree -X` needs Git 2.43. A driver's temporary files go into the current directory, so not the checkout.
  const driver = ["-c", "merge.default=side", "-c", `merge.side.driver=git merge-file --${winner} %A %O %B`];
  const args = [
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "--allow-unrelated-histories",
    "-z",
    ours,
    theirs,
  ];
  try {
    const [tree = ""] = await (winner
      ? git.list(checkout.repository, ["--git-dir=.", ...driver, ...args])
      : git.list(checkout.root, args));
    return { tree };
  } catch (error) {
    if (!(error instanceof GitFailure) || error.status !== 1 || !error.output) throw error;
    const [tree = "", ...conflicts] = error.output.split("\0").filter(Boolean);
    return { tree, conflicts };
  }
}

/** Applies the changes from `since` to `tip` to another commit, whatever the histories of the three. */
export async function tryApplying(
  context: Context,
  { since, tip }: { since: string; tip: string },
  onto: string,
): Promise<Trial> {
  if (since === onto) return { tree: (await treesOf(context, tip)).join() };
  // `merge-tree --merge-base` needs Git 2.40.
  const side = (commit: string): Promise<string> => commitTree(context, commit, [since], "Trial");
  return tryMerge(context, ...(await Promise.all([side(onto), side(tip)])));
}

export async function changesBetween({ git, checkout }: Context, from: string, to: string): Promise<Change[]> {
  const output = await git.about(checkout.root, ["diff-tree", "-r", "-z", "--no-renames"], [from, to]);
  const fields = output.split("\0").filter(Boolean);
  return fields.flatMap((details, at) => {
    const [oldMode = "", mode = "", oldId = ""] = details.slice(1).split(" ");
    return at % 2 === 0 ? { path: fields[at + 1] ?? "", oldMode, mode, oldId } : [];
  });
}

/** The changed files whose bytes are still the old ones. Git sees a change there if an `eol` attribute came later. */
export async function untouched({ git }: Context, root: string, changes: Change[]): Promise<string[]> {
  const isPlain = ({ path, oldMode, mode }: Change): boolean =>
    oldMode === mode && mode.startsWith("100") && !/^"|[\r\n]/.test(path) && fs.existsSync(join(root, path));
  const files = changes.filter(isPlain);
  // Whoever changes the attributes may mean the files to be stored anew.
  if (files.length === 0 || changes.some(({ path }) => path.endsWith(".gitattributes"))) return [];
  const input = files.map(({ path }) => `${path}\n`).join("");
  const ids = await git.lines(root, ["hash-object", "--no-filters", "--stdin-paths"], { input });
  return files.filter(({ oldId }, at) => oldId === ids[at]).map(({ path }) => path);
}

type Env = Record<string, string>;

/** Stages all that Git does not ignore. Resolves to the repositories inside, which would be staged as empty entries. */
export async function stageAll({ git }: Context, root: string, env?: Env): Promise<string[]> {
  const others = await git.list(root, ["ls-files", "-z", "--others", "--exclude-standard"], { env });
  const clones = others.filter((path) => path.endsWith("/")).map(withoutSlash);
  await git.run(root, ["add", "--all", "--sparse", "--", ":/", ...clones.map((path) => `:(exclude,literal)${path}`)], {
    env,
  });
  return clones;
}

/** Stages these paths as a commit has them. */
export async function stageFrom(
  { git }: Context,
  root: string,
  commit: string,
  paths: string[],
  env?: Env,
): Promise<void> {
  const reset = ["--literal-pathspecs", "reset", "--quiet", commit, "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (paths.length > 0) await git.run(root, reset, { env, input: paths.join("\0") });
}

async function withOwnIndex<T>({ state }: Context, work: (env: { GIT_INDEX_FILE: string }) => Promise<T>): Promise<T> {
  const index = join(state.folder, `${randomUUID()}.index`);
  await fs.promises.mkdir(state.folder, { recursive: true, mode: 0o700 });
  return work({ GIT_INDEX_FILE: index }).finally(() => fs.promises.rm(index, { force: true }));
}

/** The tree that committing everything in a checkout would give. Its index is not touched. */
export function treeOnDisk(context: Context, root: string): Promise<string> {
  const { git } = context;
  return withOwnIndex(context, async (env) => {
    // A copy of the real index spares Git from reading every file. Its time tells Git which entries to doubt.
    const real = await git.run(root, ["rev-parse", "--path-format=absolute", "--git-path", "index"]);
    await fs.promises.cp(real, env.GIT_INDEX_FILE, { preserveTimestamps: true }).catch(ifMissing);
    await stageAll(context, root, env);
    return git.run(root, ["write-tree"], { env });
  });
}

/** A tree, or a commit's, with these paths as another commit has them. */
export async function restored(context: Context, content: string, commit: string, paths: string[]): Promise<string> {
  const { git, checkout } = context;
  if (paths.length === 0) return content;
  return withOwnIndex(context, async (env) => {
    await git.run(checkout.root, ["read-tree", content], { env });
    await stageFrom(context, checkout.root, commit, paths, env);
    return git.run(checkout.root, ["write-tree"], { env });
  });
}

/** A commit on top of `head` with the files of a checkout, apart from `without`. It is `head` if nothing differs. */
export async function snapshot(
  context: Context,
  root: string,
  head: string,
  subject: string,
  without: string[],
): Promise<string> {
  const all = await treeOnDisk(context, root);
  const same = await untouched(context, root, await changesBetween(context, head, all));
  const tree = await restored(context, all, head, [...without, ...same]);
  return (await haveSameFiles(context, tree, head)) ? head : commitTree(context, tree, [head], subject);
}
