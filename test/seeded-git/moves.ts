/**
 * What children and users do, as shell commands; one that Git refuses is a move too. `$FILE` is a file of the project,
 * `$TOKEN` is new content, and `$BRANCH` and `$WORKTREE` are an agent's. `$OTHER` is the other's branch.
 */
const WRITE = "mkdir -p lib; echo $TOKEN > $FILE";
const COMMIT = "git add -A; git commit -qm $TOKEN";

export const CHILD = {
  edit: { weight: 8, run: WRITE },
  delete: { weight: 2, run: "rm $FILE" },
  commit: { weight: 5, run: `${WRITE}; ${COMMIT}`, commits: true, adopts: true },
  amend: { weight: 2, run: `${WRITE}; git add -A; git commit -q --amend --no-edit`, commits: true, adopts: true },
  detach: { weight: 2, run: "git checkout -q --detach" },
  "commit detached": {
    weight: 2,
    run: `git checkout -q --detach; ${WRITE}; ${COMMIT}`,
    commits: true,
    adopts: true,
  },
  "go back": { weight: 4, run: "git checkout -q $BRANCH" },
  "side branch": { weight: 1, run: "git checkout -q -b side-$N" },
  "drop its branch": { weight: 0.5, run: "git checkout -q --detach && git branch -D $BRANCH" },
  orphan: { weight: 0.5, run: "git checkout -q --orphan side-$N" },
  rebase: { weight: 3, run: "git rebase main", commits: true },
  "rebase, and stop": { weight: 1, run: "git rebase --autostash --exec false HEAD~", shelves: true },
  "merge main": { weight: 2, run: "git merge --no-edit main", commits: true },
  "merge the other": { weight: 1.5, run: "git merge --no-edit $OTHER", commits: true },
  "rebase on the other": { weight: 0.5, run: "git rebase $OTHER", commits: true },
  "begin a merge": { weight: 1.5, run: "git merge --autostash --no-commit --no-ff main", shelves: true },
  resolve: {
    weight: 2,
    run: "for file in $(git diff --name-only --diff-filter=U); do echo $TOKEN > $file; git add $file; done",
  },
  "reset hard": { weight: 2, run: "git reset -q --hard HEAD~" },
  "reset soft": { weight: 1, run: "git reset -q --soft HEAD~" },
  stash: { weight: 2, run: "git stash -q", shelves: true },
  "pop the stash": { weight: 2, run: "git stash pop" },
  "drop the user's stash": { weight: 1, run: "git stash list -1 | grep -q Mine && git stash drop" },
  "ignored file": { weight: 3, run: "echo $TOKEN > notes.log" },
  "ignore a file": { weight: 1, run: "echo '*.tmp' >> .gitignore; echo $TOKEN > plan.tmp" },
  "stop ignoring": { weight: 0.5, run: "echo '*.log' > .gitignore" },
  "change a copy": { weight: 2, run: "echo $TOKEN > .env" },
  "remove a copy": { weight: 1, run: "rm .env" },
  "commit a copy": { weight: 0.5, run: "git add -f .env; git commit -qm $TOKEN", commits: true, adopts: true },
  "link the user's folder": { weight: 1, run: "rm -rf node_modules; ln -s $ROOT/node_modules ." },
  "link out": { weight: 1, run: "ln -sn $ROOT/lib out-link" },
  "link in": { weight: 1, run: "ln -sn lib in-link" },
  "break the worktree": { weight: 0.3, run: "rm .git", isLast: true },
};

/** `drops` are the commits that the user gives up by it. `isIdle` ones wait until the agent has no task. */
export const USER = {
  edit: { weight: 4, run: WRITE },
  commit: { weight: 4, run: `${WRITE}; git add $FILE; git commit -qm $TOKEN $FILE` },
  "commit all": { weight: 2, run: COMMIT },
  "commit a link": { weight: 0.5, run: "ln -sn ../shared user-link; git add user-link; git commit -qm Link user-link" },
  amend: { weight: 1, run: "git commit -q --amend -m $TOKEN", drops: "-1 HEAD" },
  "amend a file out": {
    weight: 1.5,
    run: "git rm -q $FILE && git commit -q --amend --allow-empty -m $TOKEN",
    drops: "-1 HEAD",
  },
  "begin a feature": {
    weight: 1.5,
    run: `git checkout -q -b feature-$N && ${WRITE}; git add $FILE; git commit -qm $TOKEN $FILE`,
  },
  "rebase on main": { weight: 0.5, run: "git rebase main || git rebase --abort", drops: "main..HEAD" },
  reset: { weight: 1, run: "git reset -q --keep HEAD~", drops: "HEAD~..HEAD" },
  stash: { weight: 3, run: `${WRITE}; git stash push -qum Mine` },
  "drop the stash": { weight: 1, run: "git stash drop" },
  "look at the branch": { weight: 2, run: "git checkout -q --detach $BRANCH" },
  "check the branch out": { weight: 0.5, run: "git checkout -q $BRANCH", isIdle: true },
  "go back": { weight: 4, run: "git checkout -q main" },
  merge: { weight: 2, run: "git merge --no-edit --no-overwrite-ignore $BRANCH || git merge --abort", isIdle: true },
  squash: {
    weight: 2,
    run: "git merge --squash --no-overwrite-ignore $BRANCH && git commit -qm Squash || git reset -q --merge",
    isIdle: true,
  },
  "delete the branch": { weight: 1.5, run: "git branch -D $BRANCH", drops: "main..$BRANCH", isIdle: true },
  "delete the worktree": { weight: 1, run: "rm -rf $WORKTREE", isIdle: true },
  "remove the worktree": { weight: 0.5, run: "git worktree remove --force $WORKTREE", isIdle: true },
  "wait a day": { weight: 1.5, run: "rm -rf ../agent/subagents/branches/*/parked" },
};
