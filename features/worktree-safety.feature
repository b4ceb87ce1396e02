@real
Feature: A worktree loses no work, and invents none
  Whatever the agent, the user or Git does, and whenever Pi is killed.

  Background:
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user has the role "writer" with "isolation: worktree"

  Rule: Commits and stash entries stay reachable

    @WT05 @WT05.1 @extra
    Scenario: A branch that the user only looks at is not taken for merged
      Given "a" has changed "note.txt" in its worktree
      And "a" answers "Done."
      And the root is given a report from "a"
      When the user runs "git checkout -q --detach $(git branch --list 'subagents/*')"
      And the root has asked "a" "Anything else?"
      And "a" answers "No."
      Then the root is given a report from "a" saying "No.…is not merged…note.txt"
      When the user writes "/agents"
      Then what the user was told says "unmerged subagents/a-"
      When the user runs "git checkout -q main && git show $(git branch --list 'subagents/*'):note.txt"
      Then what the user's command printed says "Changed"

    @WT05 @WT05.2 @extra
    Scenario Outline: A commit <where> is kept, and named
      Given the root has delegated to "a" as "writer"
      When "a" runs "own=$(git branch --show-current); <before>; echo Work > work.txt; git add -A; git commit -qm 'Stray work'; <after>"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "commits that are not on its branch…refs/subagents/…Stray work"
      And the report does not say "no changes"
      When the user runs "git reflog expire --expire=now --all; git gc -q --prune=now; git log --all --format=%s"
      Then what the user's command printed says "Stray work"

      Examples:
        | where                      | before                   | after                                   |
        | on a detached HEAD         | git checkout -q --detach | git checkout -q $own                    |
        | on a HEAD left detached    | git checkout -q --detach | true                                    |
        | on a branch that it drops  | git checkout -q -b fix   | git checkout -q $own; git branch -D fix |
        | in a worktree that it deletes | git checkout -q --detach | rm -rf $PWD                          |
        | that it resets away        | true                     | git reset -q --hard HEAD~               |
        | before an orphan branch    | git checkout -q --detach | git switch -q --orphan empty            |

    @WT05 @WT05.2
    Scenario Outline: Changes that an unfinished <what> has put aside are kept
      Given "a" has changed "note.txt" in its worktree
      And the user runs "echo Mine > lib/code.txt; git commit -qam Mine"
      When "a" runs "git commit -q --allow-empty -m Own; git <what> --autostash <stop> main"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "<said>"
      When the user runs "git gc -q --prune=now; git log --all -p -m"
      Then what the user's command printed says "+Changed"

      Examples:
        | what   | stop         | said                        |
        | merge  | --no-commit  | note.txt…1 file changed     |
        | rebase | --exec false | not on its branch…autostash |

    @WT05 @WT05.3 @extra
    Scenario: Stash entries that it takes from the user are kept and named, also one made meanwhile
      Given the user runs "echo Early > note.txt; git stash push -qm Early"
      And the root has delegated to "a" as "writer"
      And the user runs "echo Late > lib/code.txt; git stash push -qm Late"
      When "a" runs "git stash; git stash pop; git stash drop; echo Own > own.txt; git stash push -qum Own -- own.txt"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "left the user's stash…stash store…It left changes in the stash…Own"
      And the report says "On main: Early"
      And the report says "On main: Late"
      When the user runs "git gc -q --prune=now; git for-each-ref --format='%(subject)' refs/subagents | sort"
      Then what the user's command printed says "Early…Late"

    @WT05 @WT05.3
    Scenario: A stash entry that it drops outlasts a garbage collection and the removal of its worktree
      Given the user runs "echo Precious > note.txt; git stash push -qm Early"
      And the root has delegated to "a" as "writer"
      When "a" runs "git stash drop; git gc -q --prune=now; git worktree remove --force $PWD"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "left the user's stash…On main: Early"
      When the user runs "git gc -q --prune=now; git log --all -p -m"
      Then what the user's command printed says "+Precious"

  Rule: A half-made worktree is never worked in, and a Git that hangs holds nothing up

    Background:
      Given the file "/work/filter":
        """
        test -e /work/hang-$1 && echo $$ > /work/pid && exec sleep 600
        cat
        """
      And the user runs "echo 'note.txt filter=slow' > .git/info/attributes; for way in clean smudge; do git config filter.slow.$way \"sh /work/filter $way\"; done"

    @WT06 @WT06.1 @WT06.2
    Scenario: After a kill in mid-checkout, the worktree is shown, and the next task has a whole one
      Given the file "/work/hang-smudge" holds ""
      And the root delegates to "a" as "writer"
      And the call succeeds
      When Pi is killed
      And the user runs "rm /work/hang-smudge; kill -9 -$(cut -d' ' -f5 /proc/$(cat /work/pid)/stat)"
      And the user resumes the session
      And the user writes "/agents"
      Then what the user was told says "a (writer): interrupted, worktree /home/user/.pi/agent/subagents/worktrees/"
      When the user writes "/agents continue"
      And "a" runs "cat note.txt lib/code.txt | xargs; echo New > new.txt"
      Then the result says "Original Original"
      When "a" answers "Done."
      Then the root is given a report from "a" saying "new.txt…1 file changed"

    @WT06 @WT06.1 @extra
    Scenario: After a kill in mid-commit, the next task goes on with the work
      Given "a" has changed "note.txt" in its worktree
      And the file "/work/hang-clean" holds ""
      And "a" answers "Done."
      When Pi is killed
      And the user runs "rm /work/hang-clean; kill -9 -$(cut -d' ' -f5 /proc/$(cat /work/pid)/stat)"
      And the user resumes the session
      And the root has asked "a" "Go on."
      And "a" answers "Done again."
      Then the root is given a report from "a" saying "Done again.…note.txt…1 file changed"
      And Git has 1 of our branches and 0 worktrees

    @WT08 @WT08.1 @extra
    Scenario: A checkout that hangs holds up no other agent, and a stop ends it
      Given the file "/work/hang-smudge" holds ""
      And the root delegates to "a" as "writer"
      And the call succeeds
      When the user runs "rm /work/hang-smudge"
      And "b" has changed "lib/code.txt" in its worktree
      And "b" answers "Done."
      Then the root is given a report from "b" saying "1 file changed"
      When the user writes "/agents stop a"
      Then the root is given a report from "a" saying "aborted…It left no changes"
      And the process in "/work/pid" is gone
      And Git has 1 of our branches and 0 worktrees

    @WT08 @WT08.1 @WT08.2
    Scenario Outline: A commit that hangs ends with <what>, and the work stays in the worktree
      Given the user sets worktree_timeout_ms to 20000
      And "a" has changed "note.txt" in its worktree
      And the file "/work/hang-clean" holds ""
      And "a" answers "Done."
      When the user writes "<command>"
      And <seconds> seconds pass
      Then the root is given a report from "a" saying "worktree stays…<cause>"
      And the process in "/work/pid" is gone
      When the user runs "cat /home/user/.pi/agent/subagents/worktrees/*/note.txt"
      Then what the user's command printed says "Changed"

      Examples:
        | what           | command        | seconds | cause              |
        | a stop         | /agents stop a | 4       | was stopped        |
        | its time limit | /agents        | 21      | took over 20000 ms |

    @WT08 @WT08.1 @extra
    Scenario: A commit that hangs does not hold up a quit
      Given "a" has changed "note.txt" in its worktree
      And the file "/work/hang-clean" holds ""
      When the user starts to quit
      And 4 seconds pass
      Then Pi has ended
      And the process in "/work/pid" is gone
      And the lock is free

    @WT08 @WT08.3 @tui
    Scenario: A filter that wants a password gets no terminal, and fails
      Given the file "/work/filter":
        """
        printf 'protocol=https\nhost=example.invalid\n' | git credential fill; printf 'Pass%s' phrase: > /dev/tty && read answer < /dev/tty
        """
      And the user runs "git config filter.slow.required true"
      When the root delegates to "a" as "writer"
      Then the root is given a report from "a" saying "failed…terminal prompts disabled"
      And the screen does not say "Passphrase:"
      And Git has 0 of our branches and 0 worktrees

  @WT06 @WT06.2 @extra
  Scenario: After a kill before the task was accepted, its worktree is shown
    Given the file "/work/stuck.ts":
      """
      export default () => new Promise(() => {});
      """
    And the user has the role "stuck" with "isolation: worktree\nextensions: [/work/stuck.ts]"
    And the root delegates to "a" as "stuck"
    And the call has not returned
    When Pi is killed
    And the user resumes the session
    And the user writes "/agents"
    Then what the user was told says "a (stuck): idle, worktree /home/user/.pi/agent/subagents/worktrees/"

  @WT06 @WT06.1 @extra
  Scenario: A folder that Git no longer takes for the worktree is kept aside, and the next task has a whole one
    Given "a" has changed "note.txt" in its worktree
    And "a" runs "rm .git lib/code.txt"
    And "a" answers "Done."
    And the root is given a report from "a" saying "no longer takes it for a worktree"
    When the root has asked "a" "Again."
    And "a" runs "cat lib/code.txt /home/user/.pi/agent/subagents/branches/*/old-worktree-*/note.txt"
    Then the result says "Original…Changed"
    When "a" answers "Done again."
    Then the root is given a report from "a" saying "Done again.…is kept as…old-worktree-"
    And Git has 0 of our branches and 0 worktrees

  @WT08 @WT08.4
  Scenario: A call that is refused after its worktree was made leaves no branch
    Given the user sets toolset to "full"
    When the root delegates "Go." to "a" as "writer" with model "no-such-model"
    Then the call fails with MODEL_UNAVAILABLE
    And Git has 0 of our branches and 0 worktrees

  @WT08 @WT08.5
  Scenario: With submodule.recurse, an ask works after a merge and a bump of a submodule
    Given "/work/lib" is a Git repository in which "one.txt" and "two.txt" are committed
    And the user runs "git config --global protocol.file.allow always; git config submodule.recurse true; git submodule -q add /work/lib sub; git commit -qm Sub"
    And the user sets worktree_setup to "git submodule -q update --init"
    And "a" has changed "note.txt" in its worktree
    And "a" answers "Done."
    And the root is given a report from "a" saying "1 file changed"
    When the user merges the report's branch with Git
    And the user runs "cd /work/lib; echo Bumped > one.txt; git commit -qam Bump; cd /work/app; git -C sub pull -q; git commit -qam Bump"
    And the root has asked "a" "Again."
    And "a" runs "cat sub/one.txt"
    Then the result says "Bumped"
    When "a" answers "Done again."
    Then the root is given a report from "a" saying "Done again.…It left no changes"
    And Git has 0 of our branches and 0 worktrees

  @WT08 @WT08.6
  Scenario: In a sparse checkout, a new file outside the cone is committed, and absent files are not deleted
    Given the user runs "git sparse-checkout set src"
    And the root has delegated to "a" as "writer"
    When "a" runs "mkdir docs; echo New > docs/new.txt; echo Changed > note.txt"
    And "a" answers "Done."
    Then the root is given a report from "a" saying "docs/new.txt…note.txt…2 files changed"
    And Git has 1 of our branches and 0 worktrees

  @WT08 @WT08.7
  Scenario: No hook runs, whether it is a file or, as newer Git allows, a setting
    Given the user runs "for event in pre-commit post-checkout post-commit reference-transaction; do (echo '#!/bin/sh'; echo touch /work/hooked) > .git/hooks/$event; chmod +x .git/hooks/$event; git config --add hook.mark.event $event; done; git config hook.mark.command 'touch /work/hooked'"
    And "a" has changed "note.txt" in its worktree
    And the user runs "echo Later > note.txt; git -c core.hooksPath=/dev/null -c hook.mark.enabled=false stash -q"
    When "a" runs "git stash list"
    And "a" answers "Done."
    Then the root is given a report from "a" saying "1 file changed"
    And "/work/hooked" does not exist

  Rule: Copies, outward links and ignored files stay out of Git

    Background:
      Given the user runs "for pattern in node_modules/ .env '*.md' __pycache__; do echo \"$pattern\"; done > .gitignore; git add -A; git commit -qm Ignore"
      And these files:
        | /work/app/node_modules/dep.js | Mine  |
        | /work/app/.env                | KEY=1 |
      And the user sets toolset to "full"
      And "a" has changed "note.txt" in its worktree

    @WT07 @WT07.1 @WT07.2 @extra
    Scenario Outline: The agent <does>, and only its real work is merged
      When "a" runs "<command>"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "note.txt…<said>"
      When the user merges the report's branch with Git
      And the user runs "cat node_modules/dep.js .env; git ls-files | xargs"
      Then what the user's command printed says "Mine…KEY=1….gitignore <files> note.txt"

      Examples:
        | does                          | command                                                      | said                            | files  |
        | links the user's folder in    | rm -r node_modules; ln -s /work/app/node_modules .           | 1 file changed                  | lib/code.txt |
        | stops ignoring the copies     | echo > .gitignore                                            | 2 files changed                 | lib/code.txt |
        | commits links of its own      | ln -s ../out up; ln -s /work abs; ln -s lib inside; git add -A; git commit -qm Links | left out: abs -> /work, up | inside lib/code.txt |

    @WT07 @WT07.1 @extra
    Scenario: A copy that the agent commits itself does not land, even in the history
      When "a" runs "git add -f .env note.txt; git commit -qm 'With a secret'"
      And "a" answers "Done."
      And the root is given a report from "a" saying "1 file changed"
      And the root merges "a"
      And the call succeeds
      And the user runs "git log -p main; cat .env"
      Then what the user's command printed says "KEY=1" once
      And what the user's command printed says "With a secret…+Changed"

    @WT07 @WT07.1 @extra
    Scenario: A copy that the agent commits does not land even if its worktree is deleted before we can take it out
      When "a" runs "git add -f .env note.txt; git commit -qm 'With a secret'; rm -rf $PWD"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "note.txt…1 file changed"
      When the root merges "a"
      Then the result says "1 file changed"

    @WT07 @WT07.3 @WT07.4
    Scenario: Ignored files that may be work are kept aside, named, and there again for the next task
      When "a" runs "git checkout note.txt; echo A plan > lib/plan.md; echo NEW=2 >> .env; mkdir __pycache__; touch __pycache__/a.pyc" and answers "Done."
      Then the root is given a report from "a" saying "may be work are kept in /home/user/.pi/agent/subagents/branches/…/kept: .env, lib/plan.md"
      And the report does not say "pycache"
      And Git has 0 of our branches and 0 worktrees
      When the root has asked "a" "Again."
      And "a" runs "cat lib/plan.md .env"
      Then the result says "A plan…NEW=2"
      When "a" answers "Done again."
      Then the root is given a report from "a" saying "Done again.…kept: .env, lib/plan.md"
      And the file "/work/app/.env" does not say "NEW"

    @WT07 @WT07.4 @extra
    Scenario: A changed copy that comes back after newer copies were made is still kept
      Given "a" runs "echo NEW=2 >> .env" and answers "Done."
      And the root is given a report from "a"
      And the user runs "rm -r /home/user/.pi/agent/subagents/branches/*/parked"
      And the root has asked "a" "Second."
      And "a" runs "rm .env" and answers "Done twice."
      And the root is given a report from "a"
      When the root has asked "a" "Third."
      And "a" answers "Done thrice."
      Then the root is given a report from "a" saying "Done thrice.…kept: .env"

    @WT07 @WT07.4 @extra
    Scenario: A kept file that Git no longer ignores stays aside, and is not committed
      Given "a" runs "echo '*.tmp' >> .gitignore; echo A plan > plan.tmp"
      And "a" answers "Done."
      And the root is given a report from "a" saying "kept: plan.tmp"
      When the user runs "git branch -D $(git branch --list 'subagents/*')"
      And the root has asked "a" "Again."
      And "a" answers "Done again."
      Then the root is given a report from "a" saying "Done again.…kept: plan.tmp"
      And Git has 0 of our branches and 0 worktrees

  Rule: A link of the user's is not taken out, whichever branch the user has moved to

    @WT07 @WT07.2 @extra
    Scenario Outline: The link came to the agent <how>
      Given the user runs "git branch old; <before>"
      And "a" has changed "note.txt" in its worktree
      And the user runs "<after>; git checkout -q old"
      When "a" runs "git commit -qam Work; git <update> main; ln -s /work/app/lib its; git add its; git commit -qm Its; git branch backup"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "were left out: its -> /work/app/lib"
      When the user runs "git checkout -q main; git merge -q --no-edit $(git branch --list 'subagents/*'); git ls-files | xargs"
      Then what the user's command printed says "lib/code.txt mine note.txt"

      Examples:
        | how             | before                                                  | after                                                   | update          |
        | with its branch | ln -s ../shared mine; git add mine; git commit -qm Link | true                                                    | log             |
        | by a merge      | true                                                    | ln -s ../shared mine; git add mine; git commit -qm Link | merge --no-edit |
        | by a rebase     | true                                                    | ln -s ../shared mine; git add mine; git commit -qm Link | rebase          |

  Rule: What the set-up changed, and what the user committed, is not taken for the agent's

    Background:
      Given the user sets toolset to "full" and worktree_setup to "echo Lock >> lock.txt"
      And "a" has changed "note.txt" in its worktree

    @WT07 @WT07.1 @WT07.2
    Scenario Outline: After a <update>, the set-up's file does not land and the user's link stays
      Given the user runs "ln -s ../shared mine; git add mine; git commit -qm Link"
      When "a" runs "git commit -qam Work; git <update> main"
      And "a" answers "Done."
      And the root is given a report from "a"
      And the root merges "a"
      And the call succeeds
      And the user runs "git ls-files | xargs; cat note.txt"
      Then what the user's command printed says "lib/code.txt mine note.txt…Changed"

      Examples:
        | update          |
        | rebase          |
        | merge --no-edit |

    @WT07 @WT07.1 @extra
    Scenario: What a set-up changes when it must run again on a branch with work is not work either
      Given "a" answers "Done."
      And the root is given a report from "a"
      When the user runs "rm -r /home/user/.pi/agent/subagents/branches/*/parked"
      And the root has asked "a" "Again."
      And "a" answers "Done again."
      Then the root is given a report from "a" saying "Done again.…note.txt…1 file changed"
