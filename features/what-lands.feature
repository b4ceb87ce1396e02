@real
Feature: What lands is what was read
  An agent's work is what it changed, and nothing else. A merge adds exactly that to the user's branch, as one commit
  that is made as their own would be.

  Background:
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user has the role "writer" with "isolation: worktree"

  Rule: The work has nothing of the user's, and nothing that the agent took back

    @LAND01 @LAND01.1
    Scenario Outline: The user <acts>, the agent <then>, and only the agent's change lands
      Given the user runs "git branch old; echo Private > private.txt; <before>"
      And "a" has changed "note.txt" in its worktree
      And the user runs "rm -f private.txt; <after>; echo Later > later.txt; git add -A; git commit -qm Later"
      When "a" runs "git commit -qam Work; <command>"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "note.txt…1 file changed"
      When the user writes "/agents diff a"
      Then what the user was told says "1 file changed…+Changed"
      When the user writes "/agents merge a"
      And what the user was told says "Merged"
      And the user runs "git show --name-only --format=%s | xargs; git ls-files | xargs"
      Then what the user's command printed says "Work note.txt\nlater.txt lib/code.txt note.txt"

      Examples:
        | acts              | then    | before                        | after                              | command         |
        | amends a file out | rebases | git add -A; git commit -qm No | git commit -qa --amend --allow-empty -m Yes | git rebase main |
        | switches branch   | goes on | git add -A; git commit -qm No | git checkout -qf old               | true            |

      @extra
      Examples:
        | acts                   | then                 | before                        | after                              | command |
        | amends a file out      | goes on              | git add -A; git commit -qm No | git commit -qa --amend --allow-empty -m Yes | true |
        | amends a file out      | merges               | git add -A; git commit -qm No | git commit -qa --amend --allow-empty -m Yes | git merge --no-edit main |
        | switches branch        | rebases              | git add -A; git commit -qm No | git checkout -qf old               | git rebase old |
        | drops uncommitted work | rebases              | true                          | true                               | git rebase main |
        | drops uncommitted work | leaves that behind   | true                          | true                               | git rebase --onto main HEAD~ |
        | drops uncommitted work | squashes its branch  | true                          | true                               | git reset -q --soft main~; git commit -qm Work |

    @LAND01 @LAND01.2 @LAND02 @LAND02.1 @LAND02.2
    Scenario: A file that one task added and the next removed is nowhere in the user's history
      Given "a" has changed "note.txt" in its worktree
      And "a" runs "echo TOKEN > debug.txt"
      And "a" answers "Done. I've corrected the note. Two words were wrong."
      And the root is given a report from "a"
      And the root has asked "a" "Remove debug.txt."
      And "a" runs "rm debug.txt"
      And "a" answers "Removed."
      And the root is given a report from "a" saying "Removed."
      When the user writes "/agents merge a"
      And what the user was told says "Merged subagents/a-… into main: 1 file changed…Corrected the note"
      And the user runs "git log --format=%B --name-only main | xargs"
      Then what the user's command printed is:
        """
        Corrected the note Two words were wrong. note.txt Commit lib/code.txt note.txt

        """

    @LAND01 @LAND01.3
    Scenario: Another agent's work that it merged by hand does not land with its own
      Given "b" has changed "lib/code.txt" in its worktree
      And "b" answers "Done."
      And the root is given a report from "b"
      And "a" has changed "note.txt" in its worktree
      And "a" runs "git merge $(git branch --list 'subagents/b-*')"
      And the user writes "/agents discard b"
      And what the user was told says "Discarded"
      When "a" answers "Done."
      Then the root is given a report from "a" saying "note.txt…1 file changed…came into its branch from elsewhere"
      When the user writes "/agents merge a"
      Then the file "/work/app/note.txt" says "Changed"
      And the file "/work/app/lib/code.txt" says "Original"

    @LAND01 @LAND01.3 @extra
    Scenario Outline: An agent's own commit is its work, although <what>
      Given "a" has changed "note.txt" in its worktree
      When "a" runs "<command>"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "note.txt…1 file changed"

      Examples:
        | what                        | command                                                                                |
        | another branch has it       | git commit -qam Work; git branch backup                                                |
        | it was made on a side branch | own=$(git branch --show-current); git checkout -qb side; git commit -qam Work; git checkout -q $own; git merge side |
        | it was made by plumbing     | git add -A; git reset -q $(git commit-tree -p HEAD -m Work $(git write-tree))          |
        | it amends the user's        | git commit -qa --amend --no-edit                                                       |

    @LAND01 @LAND01.1 @extra
    Scenario Outline: An agent that removes the user's large draft and then <rewrites> lands just that
      Given the user runs "seq 100 > draft.txt; git add -A; git commit -qm Draft; echo Private > private.txt"
      And "a" has changed "note.txt" in its worktree
      When "a" runs "rm draft.txt; <command>"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "draft.txt…note.txt…2 files changed"

      Examples:
        | rewrites            | command                                        |
        | amends              | git commit -qa --amend -m Work                 |
        | squashes its branch | git reset -q --soft main~; git commit -qam Work |

    @LAND01 @LAND01.3 @extra
    Scenario: An agent that amends the only file out of the user's commit has removed that file
      Given the user runs "seq 100 > draft.txt; git add -A; git commit -qm Draft"
      And "a" has changed "note.txt" in its worktree
      When "a" runs "rm draft.txt; git commit -qa --amend -m Work"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "draft.txt…note.txt…2 files changed"

    @LAND01 @LAND01.4
    Scenario: On default settings the agent sees uncommitted work, which stays the user's
      Given the user runs "echo Unsaved > lib/code.txt; echo Staged > staged.txt; git add staged.txt; git init -q nested"
      And the root has delegated to "a" as "implement"
      When "a" runs "cat lib/code.txt staged.txt > test.txt; cat test.txt"
      Then the result says "Unsaved…Staged"
      When "a" answers "Add a test."
      Then the root is given a report from "a" saying "test.txt…1 file changed…Do not merge it with Git…The user lands it with: /agents merge a"
      And the report does not say "git "
      When the user writes "/agents merge a"
      And what the user was told says "Merged"
      And the user runs "git show --name-only --format=%s | xargs; git status --porcelain | xargs"
      Then what the user's command printed says "Add a test test.txt\nM lib/code.txt A staged.txt ?? nested/"

    @LAND01 @LAND01.4
    Scenario: A new file is seen even if the user's Git hides untracked files
      Given the user runs "git config status.showUntrackedFiles no; echo Untracked > new.txt"
      And the root has delegated to "a" as "implement"
      When "a" runs "cat new.txt"
      Then the result says "Untracked"

  Rule: It lands as one commit, in the agent's words

    @LAND02 @LAND02.1 @LAND02.2 @LAND02.5
    Scenario: An agent's only commit gives the message, and its commits are kept until they are cleaned
      Given "a" has changed "note.txt" in its worktree
      And "a" runs "git commit -qam 'Correct the note'; echo More > more.txt" and answers "All done here."
      And the root is given a report from "a"
      When the user writes "/agents merge a"
      And what the user was told says "Merged"
      And the user runs "git log --format=%s | xargs -d '\n'; git log --format=%s --glob=refs/subagents ^main | xargs -d '\n'"
      Then what the user's command printed says "Correct the note Commit\nAll done here Correct the note"
      When the user writes "/agents clean"
      Then what the user was told says "Agents' own commits…refs/subagents/a-"
      When the user chooses "All of it"
      And what the user was told says "Removed"
      And the user runs "git for-each-ref refs/subagents"
      Then what the user's command printed is empty

    @LAND02 @LAND02.3
    Scenario: The root's model gives its own message, and is offered no Git command
      Given the user sets toolset to "full"
      And "a" has changed "note.txt" in its worktree
      When "a" answers "Done."
      Then the root is given a report from "a" saying "To land it, call merge_subagent."
      And the report does not say "/agents merge"
      When the root calls merge_subagent with name "a" and message "fix: the note"
      And the call succeeds
      And the user runs "git log -1 --format=%B"
      Then what the user's command printed says "fix: the note"

    @LAND02 @LAND02.3 @LAND02.4 @tui
    Scenario: In the terminal the user turns between diffs, and can back out of a merge
      Given "a" has changed "note.txt" in its worktree
      And "b" has changed "lib/code.txt" in its worktree
      And "a" answers "Correct the note."
      And "b" has reported "Correct the code."
      When the user writes "/agents diff a"
      And the screen says "a · diff…1/2…note.txt"
      And the user presses the key Right
      Then the screen says "b · diff…2/2…lib/code.txt"
      When the user presses the key M-m
      And the screen says "Commit the work of b: 1 file changed…Correct the code"
      And the user presses the key Escape
      Then the screen says "b · diff"
      And the checkout is as it was committed

    @LAND02 @LAND02.3 @LAND02.4 @tui @extra
    Scenario: In the terminal the user edits a message, and merges two agents at once
      Given "a" has changed "note.txt" in its worktree
      And "b" has changed "lib/code.txt" in its worktree
      And "a" answers "Correct the note."
      And "b" has reported "Correct the code."
      When the user writes "/agents merge a b"
      And the screen says "Commit the work of a"
      And the user types " again<Enter>"
      And the screen says "Commit the work of b"
      And the user presses the key Enter
      Then the screen says "Merged subagents/a-…Merged subagents/b-"
      When the user runs "git log --format=%s"
      Then what the user's command printed says "Correct the code\nCorrect the note again\nCommit"

    @LAND01 @LAND01.5 @tui
    Scenario: Work that has changed since its diff was opened is not merged
      Given "a" has changed "note.txt" in its worktree
      And the user writes "/agents diff a"
      And the screen says "+  1 Changed"
      When "a" runs "echo Unread > unread.txt"
      And "a" answers "Done."
      And the screen says "alt+m merge"
      And the user presses the key M-m
      And the screen says "Commit the work of a"
      And the user presses the key Enter
      Then the screen says "has changed…since it was shown"
      And the checkout is as it was committed

  Rule: The user's identity, signing and hooks apply

    Background:
      Given the file "/work/app/hooks/pre-commit":
        """
        #!/bin/sh
        git branch --show-current > /work/branch
        git diff --cached | grep TOKEN && echo No tokens, please. && exit 1
        test ! -e /work/hang || { echo $$ > /work/pid; exec sleep 600; }
        """
      And the file "/work/app/hooks/commit-msg":
        """
        #!/bin/sh
        grep -q '^fix: ' "$1" || { echo Begin with a type.; exit 1; }
        printf '\nChecked: yes\n' >> "$1"
        """
      And the user runs "chmod +x hooks/*; git add -A; git commit -qm Hooks; git config core.hooksPath hooks"
      And the user sets toolset to "full"
      And "a" has changed "note.txt" in its worktree

    @LAND03 @LAND03.1 @LAND03.2
    Scenario: The commit is the user's, signed with their key and passed by their hooks
      Given the user runs "ssh-keygen -q -t ed25519 -N '' -f /work/key; echo user@example.invalid $(cat /work/key.pub) > /work/signers"
      And the user runs "git config gpg.format ssh; git config user.signingKey /work/key; git config commit.gpgSign true"
      And "a" has reported "fix: the note"
      When the user writes "/agents merge a"
      And what the user was told says "Merged"
      And the user runs "git -c gpg.ssh.allowedSignersFile=/work/signers log -1 --format='%G? %an %cn %B' | xargs; cat /work/branch"
      Then what the user's command printed says "G user user fix: the note Checked: yes\nmain"
      And Git has 0 of our branches and 0 worktrees

    @LAND03 @LAND03.2 @LAND03.3
    Scenario: The user's hook stops a token, although the agent emptied its own copy of the hook
      Given "a" runs "echo TOKEN > note.txt; echo > hooks/pre-commit"
      And "a" answers "fix: the note"
      And the root is given a report from "a"
      When the user writes "/agents merge a"
      Then what the user was told says "nothing was changed…pre-commit hook…No tokens, please.…write: @a"
      And the file "/work/app/note.txt" says "Original"
      And Git has 1 of our branches and 0 worktrees

    @LAND03 @LAND03.3 @extra
    Scenario: After a hook refuses the message, the agent's next reply is the message
      Given "a" has reported "Correct the note."
      When the user writes "/agents merge a"
      Then what the user was told says "Begin with a type.…Reply with nothing but a commit message"
      When the root has asked "a" "Give another message."
      And "a" answers "fix: the note"
      And the root is given a report from "a" saying "fix: the note"
      And the user writes "/agents merge a"
      Then what the user was told says "Merged…fix: the note"

    @LAND03 @LAND03.2 @extra
    Scenario: A hook has the user's conditional settings, and its own test repositories get no hook
      Given the file "/work/app/hooks/pre-commit":
        """
        #!/bin/sh
        git config team.name >> /work/seen
        git init -q /work/fixture && git -C /work/fixture -c user.name=a -c user.email=a@b commit -q --allow-empty -m Test
        """
      And the user runs "git config -f /work/team team.name Ours; git config --global includeIf.gitdir:/work/app/.path /work/team"
      And "a" answers "fix: the note"
      And the root is given a report from "a"
      When the user writes "/agents merge a"
      Then what the user was told says "Merged"
      And the file "/work/seen" says "Ours" once

    @LAND03 @LAND03.3 @extra
    Scenario: A hook that fails leaves nothing on the user's stash
      Given the file "/work/app/hooks/pre-commit" holds "#!/bin/sh\ngit stash store -m Backup $(git stash create); exit 1"
      And "a" answers "fix: the note"
      And the root is given a report from "a"
      When the user writes "/agents merge a"
      And what the user was told says "was not merged"
      And the user runs "git stash list"
      Then what the user's command printed is empty

    @LAND03 @LAND03.2 @extra
    Scenario: A file that a hook changes is named
      Given the file "/work/app/hooks/pre-commit" holds "#!/bin/sh\necho Formatted > note.txt; git add note.txt"
      And "a" answers "fix: the note"
      And the root is given a report from "a"
      When the user writes "/agents merge a"
      Then what the user was told says "Merged…Your pre-commit hook changed note.txt."
      And the file "/work/app/note.txt" says "Formatted"

    @LAND03 @LAND03.4
    Scenario: A hook that hangs meets the time limit, and nothing changes
      Given "a" has reported "fix: the note"
      And the file "/work/hang" holds ""
      When the root merges "a"
      And the process in "/work/pid" is running
      And 601 seconds pass
      Then the call fails with MERGE_FAILED saying "Nothing was merged…pre-commit hook…took over 600000 ms"
      And the process in "/work/pid" is gone
      And the file "/work/app/note.txt" says "Original"

    @LAND03 @LAND03.4
    Scenario Outline: With <lack>, nothing prompts and nothing changes
      Given "a" answers "fix: the note"
      And the root is given a report from "a"
      And the user runs "<command>"
      When the user writes "/agents merge a"
      Then what the user was told says "Nothing was merged: Git could not make…<said>"
      And the file "/work/app/note.txt" says "Original"

      Examples:
        | lack                      | command | said |
        | a key that has a password | ssh-keygen -q -t ed25519 -N secret -f /work/key; git config gpg.format ssh; git config user.signingKey /work/key; git config commit.gpgSign true | and sign |

      @extra
      Examples:
        | lack        | command                       | said       |
        | no identity | git config --unset user.email | user.email |

    @LAND03 @LAND03.5
    Scenario: A kill during a hook leaves the checkout as it was, and the work lands afterwards
      Given "a" has reported "fix: the note"
      And the file "/work/hang" holds ""
      And the root merges "a"
      And the process in "/work/pid" is running
      When Pi is killed
      And the user runs "rm /work/hang; kill -9 $(cat /work/pid); git status --porcelain; git worktree list | tail -n +2"
      Then what the user's command printed is empty
      When the user resumes the session
      And the user writes "/agents merge a"
      Then what the user was told says "Merged…1 file changed"

  Rule: A role's check judges the merged result

    Background:
      Given the user has the role "writer" with "isolation: worktree\nverify: sh /work/check"
      And the file "/work/check":
        """
        echo Ran >> /work/runs
        test $(cat note.txt lib/code.txt | grep -c Changed) -lt 2 || { echo Both have changed.; exit 1; }
        test ! -e needs.txt || cat $(cat needs.txt)
        """
      And "a" has changed "note.txt" in its worktree

    @LAND04 @LAND04.1 @LAND04.2 @LAND04.3 @tui
    Scenario: Two changes that pass alone and break together do not both land
      Given "a" has reported "Correct the note."
      And "b" has changed "lib/code.txt" in its worktree
      And "b" has reported "Correct the code."
      And the user runs "rm /work/runs"
      When the user writes "/agents merge a b"
      And the screen says "Commit the work of a"
      And the user presses the key Enter
      And the screen says "Commit the work of b"
      And the user presses the key Enter
      Then the screen says "Both have changed.…Not merged: b.…Send b to fix that?"
      And the file "/work/runs" says "Ran" once
      And the file "/work/app/lib/code.txt" says "Original"
      When the user presses the key Enter
      Then the conversation sent for "b" says "Your work was tried on main.…git merge…Both have changed."

    @LAND04 @LAND04.1 @LAND07 @LAND07.1 @extra
    Scenario: Work that passed only thanks to an ignored file does not land
      Given "a" runs "echo coverage > .gitignore; mkdir coverage; echo Plan > coverage/plan.js; echo coverage/plan.js > needs.txt"
      And "a" answers "Done."
      And the root is given a report from "a" saying "completed…kept: coverage"
      When the user writes "/agents merge a"
      Then what the user was told says "was not merged…coverage/plan.js: No such file"

  Rule: Nothing that the agent made is lost unsaid, and nothing else is taken for its work

    @LAND07 @LAND07.1
    Scenario: Ignored files are kept unless they are surely caches, whatever their folder is called
      Given the user runs "printf 'coverage\ntarget\nnode_modules\n.pytest_cache\n' > .git/info/exclude"
      And "a" has changed "note.txt" in its worktree
      When "a" runs "for file in lib/coverage/plan.js target/app.jar lib/node_modules/fixture.js .pytest_cache/CACHEDIR.TAG; do mkdir -p $(dirname $file); echo Made > $file; done"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "kept: lib/coverage, lib/node_modules, target"
      And the report does not say "pytest"
      When the user writes "/agents merge a"
      Then what the user was told says "Merged…kept: lib/coverage"
      When the user runs "cat /home/user/.pi/agent/subagents/branches/*/kept/lib/coverage/plan.js"
      Then what the user's command printed says "Made"

    @LAND07 @LAND07.1 @extra
    Scenario: An environment that ignores itself comes back whole, after a merge that failed too
      Given the user runs "printf '#!/bin/sh\nexit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
      And "a" has changed "note.txt" in its worktree
      And "a" runs "mkdir -p env/bin; echo '*' > env/.gitignore; touch env/pyvenv.cfg; echo Installed > env/bin/tool"
      And "a" answers "Done."
      And the root is given a report from "a"
      And the report does not say "kept"
      And the user writes "/agents merge a"
      And what the user was told says "was not merged"
      When the root has asked "a" "Again."
      And "a" runs "cat env/bin/tool"
      Then the result says "Installed"

    @LAND07 @LAND07.2
    Scenario Outline: A commit in a submodule outlasts a discard, <where>
      Given "/work/lib" is a Git repository in which "one.txt" and "two.txt" are committed
      And the user runs "git config --global protocol.file.allow always; git submodule -q add /work/lib sub; git commit -qm Sub; <more>"
      And the root has delegated to "a" as "writer"
      And "a" runs "git submodule -q update --init; cd sub; echo Changed > one.txt; git -c user.name=a -c user.email=a@b commit -qam Inside"
      And "a" answers "Done."
      And the root is given a report from "a"
      When the user writes "/agents discard a"
      Then what the user was told says "Discarded…in the submodule sub is kept"
      When the user runs "git --git-dir <folder> --work-tree . log --all --format=%s"
      Then what the user's command printed says "Inside"

      Examples:
        | where             | more | folder           |
        | in the user's own | true | .git/modules/sub |

      @extra
      Examples:
        | where                 | more                                             | folder |
        | if the user has none  | git submodule -q deinit sub; rm -rf .git/modules | /home/user/.pi/agent/subagents/branches/*/submodule-* |

    @LAND07 @LAND07.3
    Scenario Outline: A repository that it cloned <and> is kept aside, and does not land as an empty entry
      Given "/work/lib" is a Git repository in which "one.txt" and "two.txt" are committed
      And "a" has changed "note.txt" in its worktree
      When "a" runs "git clone -q /work/lib vendor; <more>"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "note.txt…1 file changed…kept: vendor"

      Examples:
        | and           | more                           |
        | and committed | git add -A; git commit -qm All |

      @extra
      Examples:
        | and      | more |
        | and left | true |

    @LAND07 @LAND07.4
    Scenario: A file whose line endings Git would now store differently is not its work
      Given the user runs "printf 'One\r\n' > old.txt; git add -A; git commit -qm Old; echo '*.txt text eol=lf' > .gitattributes; git add .gitattributes; git commit -qm Later"
      And "a" has changed "note.txt" in its worktree
      When "a" runs "touch old.txt; git commit -qam Work"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "note.txt…1 file changed"

    @LAND07 @LAND07.5
    Scenario Outline: A conflict in a <what> is resolved once its markers are gone, without git add
      Given "a" has changed "note.txt" in its worktree
      And the user runs "echo Mine > note.txt; git commit -qam Mine"
      When "a" runs "git commit -qam Work; git <what> main; echo Both > note.txt"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "1 file changed…merges cleanly"

      Examples:
        | what  |
        | merge |

      @extra
      Examples:
        | what   |
        | rebase |

    @LAND07 @LAND07.5 @WT05 @WT05.2 @extra
    Scenario: The commit from before a rebase that we finish stays reachable
      Given "a" has changed "note.txt" in its worktree
      And the user runs "echo Mine > note.txt; git commit -qam Mine"
      When "a" runs "git commit -qam Work; git rebase main; echo Both > note.txt"
      And "a" answers "Done."
      And the root is given a report from "a"
      And the user runs "git log --all -p"
      Then what the user's command printed says "+Changed"

    @LAND07 @LAND07.6
    Scenario Outline: A watcher that makes <what> where the worktree was does not stop a merge
      Given "a" has changed "note.txt" in its worktree
      And "a" runs "pwd > /work/folder"
      And "a" answers "Done."
      And the root is given a report from "a"
      And the user runs "mkdir -p $(cat /work/folder)/dist; <more>"
      When the user writes "/agents merge a"
      Then what the user was told says "Merged"

      Examples:
        | what            | more |
        | an empty folder | true |

      @extra
      Examples:
        | what   | more                               |
        | a file | touch $(cat /work/folder)/dist/log |
