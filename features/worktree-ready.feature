@real
Feature: A worktree that is ready to work in
  The built-in role "implement" has a worktree with the project's dependencies and secrets. Nothing that it does there
  reaches the user's checkout.

  Background:
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the file "/work/app/.gitignore" holds "node_modules/\n.env*\nlocal/\n"
    And the file "/work/app/test.js":
      """
      const secret = require("node:fs").readFileSync(".env", "utf8").trim();
      console.log(`ok: ${require("dep")} and ${secret}`);
      """
    And the user runs "git add -A && git commit -m Tests"
    And these files:
      | /work/app/node_modules/dep/index.js | module.exports = 'a dependency'; |
      | /work/app/.env                      | KEY=1                            |

  @WT01 @WT01.1 @WT01.2 @WT07 @WT07.1 @WT07.3 @process @main
  Scenario: With no settings an agent runs the tests, and cannot change the user's copies
    Given the file "/work/shared.env" holds "SHARED=1"
    And the user runs "ln -s /work/shared.env .env.local; ln -s /work/app/lib node_modules/own; mkdir lib/node_modules; echo nested > lib/node_modules/n"
    And the root has delegated to "a" as "implement"
    When "a" runs "node test.js; cat lib/node_modules/n .env.local"
    Then the result says "ok: a dependency and KEY=1…nested…SHARED=1"
    When "a" runs "for file in node_modules/dep/index.js .env.local node_modules/own/code.txt; do echo Spoilt > $file; done" and answers "Done."
    Then the root is given a report from "a" saying "lib/code.txt…1 file changed"
    And Git has 1 of our branches and 0 worktrees
    When the user runs "cat node_modules/dep/index.js .env.local lib/code.txt"
    Then what the user's command printed says "a dependency…SHARED=1…Original"

  @WT01 @WT01.3
  Scenario: A model that makes its own worktree is pointed to the role
    Given the user runs "git worktree add -q /work/mine"
    When the root delegates "Go." to "a" in "/work/mine"
    Then the call fails with CWD_NOT_ALLOWED saying 'leave out cwd and use agent_type "implement"'

  @WT01 @WT01.4
  Scenario: An extension finds the worktree's files when it starts
    Given the user has the extension "reader.ts":
      """
      import fs from "node:fs";
      export default (pi) => {
        let seen;
        pi.on("session_start", (_event, { cwd }) => { seen = fs.readFileSync(`${cwd}/note.txt`, "utf8"); });
        pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: `${systemPrompt} At the start: ${seen}` }));
      };
      """
    When the root has delegated to "a" as "implement"
    Then the system prompt of "a" says "At the start: Original"

  @WT02 @WT02.1 @extra
  Scenario Outline: .worktreeinclude, saved <how>, chooses among the ignored files
    Given the user sets worktree_base to "head"
    And these files:
      | /work/app/local/db.json  | {}          |
      | /work/app/local/huge.bin | Huge        |
      | /work/app/draft.json     | Not ignored |
    And the user runs "printf '<bytes>' > .worktreeinclude"
    And the root has delegated to "a" as "implement"
    When "a" runs "ls -A . local | xargs"
    Then the result says ".: .env .git .gitignore lib local note.txt test.js local: db.json"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "It left no changes"

    Examples:
      | how                 | bytes                                   |
      | plainly             | .env\\n*.json\\n                          |
      | with a BOM and CRLF | \\357\\273\\277.env\\r\\n*.json\\r\\n |

  @WT02 @WT02.2 @WT02.3 @WT07 @WT07.1
  Scenario: The set-up runs once, after the copying, and what it makes is not the agent's work
    Given the user sets worktree_setup to "cat .env >> /work/runs; mkdir local; echo Built > local/out; echo Lock > lock.txt"
    And the root has delegated to "a" as "implement"
    When "a" runs "echo Changed > note.txt; echo Mark > node_modules/mark" and answers "Done."
    Then the root is given a report from "a" saying "note.txt…1 file changed"
    And the report does not say "local"
    When the root has asked "a" "Again."
    And "a" runs "cat local/out lock.txt; ls node_modules | xargs"
    Then the result says "Built…Lock…dep mark"
    And the file "/work/runs" says "KEY=1" once

  @WT02 @WT02.4
  Scenario: The call does not wait for the set-up, and a steer does
    Given the user sets worktree_setup to "echo $$ > /work/pid; cat /work/gate"
    And the user has the role "apart" with "isolation: both"
    And the user runs "mkfifo /work/gate"
    When the root delegates to "a" as "apart"
    Then the call succeeds
    And "a" has made 0 model calls
    When the root steers "a" with "Be brief."
    And the call succeeds
    And the user runs "echo > /work/gate"
    Then the conversation sent for "a" says "Do the job.…Be brief."

  @WT02 @WT02.4 @extra
  Scenario: A stop ends the set-up, and the report names the steer that was never read
    Given the user sets worktree_setup to "echo $$ > /work/pid; cat /work/gate"
    And the user runs "mkfifo /work/gate"
    And the root delegates to "b" as "implement"
    And the call succeeds
    And the root steers "b" with "Hurry."
    And the call succeeds
    When the user writes "/agents stop b"
    Then the root is given a report from "b" saying "aborted…never read this steer…Hurry."
    And the process in "/work/pid" is gone
    And Git has 0 of our branches and 0 worktrees

  @WT02 @WT02.5
  Scenario Outline: A set-up that <fails> is a failed report, and runs again for the next task
    Given the user sets worktree_setup to "echo Fetching; test -e /work/fixed || <command>" and worktree_timeout_ms to 20000
    When the root delegates to "a" as "implement"
    And the call succeeds
    And 21 seconds pass
    Then the root is given a report from "a" saying "failed…never saw the task…worktree_setup…<cause>…Fetching"
    And Git has 0 of our branches and 0 worktrees
    When the file "/work/fixed" holds ""
    And the root has asked "a" "Once more."
    And "a" runs "node test.js"
    Then the result says "ok: a dependency"

    Examples:
      | fails | command   | cause             |
      | fails | exit 3    | status 3          |
      | hangs | sleep 600 | took over 20000 ms (worktree_timeout_ms) |

  @WT02 @WT02.1
  Scenario: A .worktreeinclude that Git would read as one line is named, and nothing is copied
    Given the user runs "printf 'local\r.env\r' > .worktreeinclude"
    And the root has delegated to "a" as "implement"
    When "a" runs "ls | xargs"
    Then the result does not say "node_modules"
    When "a" answers "Done."
    Then the root is given a report from "a" saying ".worktreeinclude was not used: its lines end with CR alone"

  @WT02 @WT02.6
  Scenario Outline: The project's set-up and .worktreeinclude apply only if it is trusted
    Given the file "/work/app/.pi/subagents/setting.json":
      """
      {"worktree_setup": "touch was-set-up"}
      """
    And the file "/work/app/.worktreeinclude" holds "local"
    And the file "/work/app/local/db.json" holds "{}"
    And the user has <trusted> "/work/app"
    And the root has delegated to "a" as "implement"
    When "a" runs "ls | xargs"
    Then the result says "<files>"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "<note>"

    Examples:
      | trusted          | files                                 | note                                                   |
      | trusted          | lib local note.txt test.js was-set-up | It left no changes                                     |
      | refused to trust | lib node_modules note.txt test.js     | .worktreeinclude was not used: the project is not trusted |

  @WT03 @WT03.1 @WT03.2
  Scenario: With the working base the agent sees uncommitted work, and only its own changes land
    Given the user sets toolset to "full"
    And the user runs "echo Unsaved > note.txt; echo Staged > staged.txt; git add staged.txt; echo Untracked > new.txt"
    And the root has delegated to "a" as "implement"
    When "a" runs "cat note.txt staged.txt new.txt; echo Changed > lib/code.txt"
    Then the result says "Unsaved…Staged…Untracked"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "lib/code.txt…1 file changed…merges cleanly"
    And the report does not say "could not see"
    When the root merges "a"
    And the call succeeds
    And the user runs "git log --format=%s --name-only -2 | xargs; git status --porcelain"
    Then what the user's command printed is:
      """
      Update lib/code.txt lib/code.txt Tests .gitignore test.js
       M note.txt
      A  staged.txt
      ?? new.txt

      """

  @WT03 @WT03.2 @extra
  Scenario: With the working base, an agent that changes nothing leaves nothing
    Given the file "/work/app/note.txt" holds "Unsaved"
    And the root has an idle agent "a" as "implement"
    Then the report says "It left no changes"
    And Git has 0 of our branches and 0 worktrees

  @WT04 @WT04.1
  Scenario: The file tools do not reach the user's checkout by its path, and may write elsewhere
    Given the root has delegated to "a" as "implement"
    When "a" writes "Stray" to the file "/work/app/lib/new.txt"
    Then the result says "/work/app/lib/new.txt is in a checkout that is not yours. Use /home/user/.pi/agent/subagents/worktrees/…/lib/new.txt instead."
    When "a" calls edit with {"path": "@/work/app/note.txt", "edits": [{"oldText": "Original", "newText": "Stray"}]}
    Then the result says "not yours"
    When "a" writes "Allowed" to the file "/work/elsewhere.txt"
    Then the file "/work/elsewhere.txt" says "Allowed"
    When the user runs "git status --porcelain"
    Then what the user's command printed is empty

  @WT04 @WT04.1 @extra
  Scenario: The file tools do not reach the user's checkout through a link
    Given the root has delegated to "a" as "implement"
    When "a" runs "ln -s /work/app/lib theirs; ln -s /work/app/absent.txt dangling"
    And "a" writes "Stray" to the file "theirs/code.txt"
    Then the result says "not yours"
    When "a" writes "Stray" to the file "dangling"
    Then the result says "not yours"
    When the user runs "git status --porcelain"
    Then what the user's command printed is empty

  @WT04 @WT04.2 @WT04.3
  Scenario Outline: An inherited GIT_DIR sends neither the shell nor the set-up of <role> to the user's checkout
    Given Pi's environment sets GIT_DIR to "/work/app/.git"
    And the user sets worktree_setup to "git branch --show-current > /work/seen"
    And the user has the role "apart" with "isolation: both"
    And the root has delegated to "a" as "<role>"
    When "a" runs "echo Changed > note.txt; git -c user.name=a -c user.email=a@b commit -qam Mine" and answers "Done."
    Then the root is given a report from "a" saying "note.txt…1 file changed"
    And the file "/work/seen" says "subagents/a-"
    And the system prompt of "a" says "The stash is shared, and belongs to the user"
    When the user runs "git log -1 --format=%s main"
    Then what the user's command printed says "Tests"

    Examples:
      | role      |
      | implement |
      | apart     |

  @FAN08 @FAN08.3
  Scenario Outline: The evidence has the files that a task's shell changed, and not those of <others>
    Given the user sets worktree_setup to "<setup>"
    And the root has delegated to "a" as "implement"
    And the root has delegated to "b" as "implement"
    When "a" runs "echo Changed > note.txt; echo First > first.txt" and answers "Done."
    Then the root is given a report from "a"
    And the report's details include evidence.filesChanged listing "first.txt", "note.txt"
    When "b" runs "rm note.txt" and answers "Done."
    Then the root is given a report from "b"
    And the report's details include {"evidence": {"overlaps": [{"file": "note.txt", "agent": "a"}]}}
    When the user runs "echo Mine > lib/code.txt; git commit -qam Mine"
    And the root has asked "a" "Again."
    And "a" runs "git <update> main && git mv first.txt second.txt" and answers "Done again."
    Then the root is given a report from "a" saying "Done again."
    And the report's details include evidence.filesChanged listing "first.txt", "second.txt"

    Examples:
      | others                     | setup                | update          |
      | an earlier task or a merge | true                 | merge --no-edit |
      | the set-up or a merge      | echo Lock > lock.txt | merge --no-edit |
      | the set-up or a rebase     | echo Lock > lock.txt | rebase          |
