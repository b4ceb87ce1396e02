Feature: A worktree per agent
  With worktree isolation a child works on a Git branch of its own. Its work is committed there, and is never merged or
  thrown away for the user.

  Background:
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user has the role "writer" with "isolation: worktree"

  @ISO06 @ISO06.1 @ISO06.2 @real @extra
  Scenario: Two children edit one file, and the checkout stays as it was
    Given the user has the role "both" with "isolation: [process, worktree]"
    And the root has delegated to "a" as "writer"
    And the root has delegated to "b" as "both"
    When "a" writes "From a\n" to the file "note.txt"
    And "b" runs "echo From b > note.txt; echo new > new.txt"
    And "b" answers "Done."
    Then the root is given a report from "b" saying "branch subagents/b-…new.txt…note.txt…2 files changed…/agents merge b"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "branch subagents/a-…note.txt…1 file changed"
    And the checkout is as it was committed
    And Git has 2 of our branches and 0 worktrees
    When the user merges the report's branch with Git
    Then the file "/work/app/note.txt" says "From a"

  @ISO06 @ISO06.3 @real
  Scenario: The prompt names only the worktree, and the target's guards apply
    Given the user has the role "lead" with "isolation: worktree\nallowSubagents: true"
    And the file "/work/app/AGENTS.md" holds "Use tabs."
    And the file "/work/app/.pi/skills/tidy/SKILL.md" holds "---\nname: tidy\ndescription: Tidies\n---\n"
    And the user runs "git add -A && git commit -m Mine"
    And an extension at "/work/app/.pi/extensions/guard.ts" with the tool guard
    And the user has trusted "/work/app"
    And the root has delegated to "a" as "lead"
    Then the system prompt of "a" says:
      | /subagents/worktrees/…/AGENTS.md…Use tabs.      |
      | /subagents/worktrees/…/.pi/skills/tidy/SKILL.md |
    And the system prompt of "a" does not say "/work/app"
    And the description of subagent for "a" does not say "/work/app"
    And the tools of "a" include guard

  @ISO06 @ISO06.1 @real @extra
  Scenario: The children of a worktree agent work in its worktree
    Given the user has the role "lead" with "isolation: worktree\nallowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" ends its turn
    When "lead > x" runs "echo From x > note.txt"
    And "lead > x" answers "Done."
    And "lead" answers "Done."
    Then the root is given a report from "lead" saying "note.txt…1 file changed"
    And the checkout is as it was committed

  @ISO06 @ISO06.2 @real @tui @extra
  Scenario: The report's card lists the changed files, one to a line
    Given the root has delegated to "a" as "writer"
    When "a" runs "echo A > note.txt; echo new > new.txt"
    And "a" answers "Done."
    Then the screen says "is not merged:…\n  new.txt…\n  note.txt…\n  2 files changed…\n To land it: /agents merge a"

  @ISO06 @ISO06.1 @real @tui @extra
  Scenario: The list shows an unmerged branch, and a side chat cannot take a worktree's child into the checkout
    Given the user has the role "lead" with "isolation: worktree\nallowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" ends its turn
    And "lead > x" runs "echo From x > note.txt"
    And "lead > x" answers "Done."
    And "lead" answers "Done."
    When the user writes "/agents"
    Then the screen says "lead done, unmerged subagents/lead-"
    When the user presses the keys Down Enter
    And the screen says "From x"
    And the user writes "Hello."
    Then the screen says "x works in a worktree"

  @ISO06 @ISO06.1 @real
  Scenario: A target below the repository's root maps to the same place
    Given Pi is started in "/work/app/lib"
    And the root has delegated to "a" as "writer"
    When "a" runs "echo Changed > code.txt"
    And "a" answers "Done."
    Then the root is given a report from "a" saying "lib/code.txt"

  @ISO06 @ISO06.4 @real
  Scenario: With the last commit as its base, the child is told of the uncommitted changes that it cannot see
    Given the user sets worktree_base to "head"
    And the file "/work/app/note.txt" holds "Unsaved"
    And the root has delegated to "a" as "writer"
    Then the conversation sent for "a" says "/work/app had uncommitted changes"
    When "a" runs "cat note.txt"
    Then the result does not say "Unsaved"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "/work/app had uncommitted changes"

  @ISO06 @ISO06.2 @real
  Scenario: The diffstat leaves out what the user committed meanwhile
    Given "a" has changed "note.txt" in its worktree
    And "a" answers "Done."
    And the root is given a report from "a"
    And the file "/work/app/later.txt" holds "Later"
    And the user runs "git add -A && git commit -m Mine"
    When the root has asked "a" "Again."
    And "a" answers "Done again."
    Then the root is given a report from "a" saying "Done again.…note.txt"
    And the report does not say "later.txt"

  @ISO06 @ISO06.1 @real @extra
  Scenario Outline: A name stays text
    When the root delegates to "<name>" as "writer"
    And "<name>" runs "echo Changed > note.txt"
    And "<name>" answers "Done."
    Then the root is given a report from "<name>" saying "branch subagents/<branch>-"
    And the checkout is as it was committed

    Examples:
      | name                       | branch         |
      | --../$(touch x) @{u}.lock  | touch-x-u-lock |
      | 审查                         | agent          |

  @ISO07 @ISO07.1 @real
  Scenario: No change leaves nothing
    Given the root has an idle agent "a" as "writer"
    Then the report says "It left no changes"
    And Git has 0 of our branches and 0 worktrees
    When the root has asked "a" "Again."
    And "a" answers "Still nothing."
    Then the root is given a report from "a" saying "Still nothing."
    And the report does not say "deleted"

  @ISO07 @ISO07.2 @ISO07.3 @real
  Scenario: A stopped agent's work is committed, and an ask continues its branch
    Given "a" has changed "note.txt" in its worktree
    When the user writes "/agents stop a"
    Then the root is given a report from "a" saying "aborted…1 file changed"
    When the user writes "/agents"
    Then what the user was told says "a (writer): stopped, unmerged subagents/a-"
    When the root has asked "a" "Go on."
    And "a" runs "cat note.txt | tee copy.txt"
    Then the result says "Changed"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "2 files changed"
    And Git has 1 of our branches and 0 worktrees

  @ISO07 @ISO07.2 @real @extra
  Scenario: The work of a child that crashes is committed
    Given the user has the role "writer" with "isolation: both"
    And "a" has changed "note.txt" in its worktree
    When "a" runs "kill -9 $PPID"
    Then the root is given a report from "a" saying "failed…1 file changed"

  @ISO07 @ISO07.2 @real @extra
  Scenario: After the root is killed, the work is still in the worktree, and an ask goes on there
    Given "a" has changed "note.txt" in its worktree
    When Pi is killed
    And the user resumes the session
    And the user writes "/agents"
    Then what the user was told says "a (writer): interrupted, worktree /home/user/.pi/agent/subagents/worktrees/"
    When the root has asked "a" "Go on."
    And "a" answers "Done."
    Then the root is given a report from "a" saying "note.txt…1 file changed"
    And Git has 1 of our branches and 0 worktrees

  @ISO07 @ISO07.2 @real @extra
  Scenario Outline: A worktree that holds anything uncommitted stays, and the report gives its path
    Given "a" has changed "note.txt" in its worktree
    When "a" runs "<command>"
    And "a" answers "Done."
    Then the root is given a report from "a" saying "stays at /home/user/.pi/agent/subagents/worktrees/…<cause>"
    And Git has 1 of our branches and 1 worktree

    Examples:
      | command                                            | cause            |
      | touch $(git rev-parse --git-dir)/index.lock        | index.lock       |
      | git checkout -q -b fix                             | left its branch for fix |
      | git update-index --skip-worktree note.txt          | Git overlooks…note.txt |
      | mkdir sub; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; echo x > sub/x; git config -f .gitmodules submodule.sub.path sub | submodule…sub |
      | git -c user.name=a -c user.email=a@b stash; echo Other > note.txt; git add -A; git stash pop | conflicts…note.txt |

  @ISO07 @ISO07.3 @real @extra
  Scenario Outline: An ask after the user has merged or deleted the branch starts from the checkout, and says so
    Given "a" has changed "note.txt" in its worktree
    And "a" answers "Done."
    And the root is given a report from "a"
    When the user <acts>
    And the file "/work/app/later.txt" holds "Later"
    And the user runs "git add -A && git commit -m Mine"
    And the root has asked "a" "Again."
    Then the conversation sent for "a" says "Again.…<told>"
    And "a" has always been sent the same system prompt and tools
    When "a" runs "cat later.txt"
    Then the result says "Later"
    When "a" answers "Done again."
    Then the root is given a report from "a" saying "Done again.…<told>"

    Examples:
      | acts                            | told             |
      | merges the report's branch with Git | had been merged  |
      | runs "git merge --squash $(git branch --list 'subagents/*')" | had been merged  |
      | runs "git branch -D $(git branch --list 'subagents/*')" | had been deleted |

  @ISO07 @ISO07.4 @real
  Scenario: /agents no longer shows a branch once it is merged
    Given "a" has changed "note.txt" in its worktree
    And "a" answers "Done."
    And the root is given a report from "a"
    When the user merges the report's branch with Git
    And the user writes "/agents"
    Then what the user was told says "a (writer): done"
    And what the user was told does not say "unmerged"

  @ISO07 @ISO07.4 @real @extra
  Scenario: A parent's report names the branches below it that nobody has merged
    Given the user has the role "lead" with "isolation: worktree\nallowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "taken" and "left" as "writer"
    And "lead > left" runs "echo Left > left.txt"
    And the call succeeds
    And "lead > taken" runs "echo Taken > taken.txt"
    And "lead" ends its turn
    And "lead > taken" answers "Done."
    And "lead" runs "git merge $(git branch --list 'subagents/taken-*')"
    And the call succeeds
    When the user writes "/agents stop lead"
    Then the root is given a report from "lead" saying "taken.txt…Its subagent…left…unmerged branch subagents/left-"
    And the report does not say "subagents/taken-"

  @ISO06 @ISO06.4 @real @extra
  Scenario: The report warns of an extension's own bash, which may not follow the agent into its worktree
    Given the user has the extension "shell.ts":
      """
      import { createBashTool } from "@earendil-works/pi-coding-agent";
      export default (pi) => pi.registerTool(createBashTool(process.cwd()));
      """
    And the root has an idle agent "a" as "writer"
    Then the report says "An extension replaces its bash…isolation: both"

  @ISO07 @ISO07.5 @real
  Scenario Outline: Without a repository or a commit, the call fails and leaves nothing
    Given the user runs "<making> /work/fresh"
    And Pi is started in "/work/fresh"
    When the root delegates to "a" as "writer"
    Then the call fails with SUBAGENT_START_FAILED saying "<cause>"
    And the store holds 0 histories

    Examples:
      | making   | cause                   |
      | mkdir    | not in a Git repository |
      | git init | has no commit yet       |
