Feature: The user lands an agent's work
  A diff, a merge and a discard are subcommands of /agents, and keys in the list, the window and the diff.

  Rule: In text

    Background:
      Given the root has delegated to "a" as "implement"
      And the file "/worktrees/a/note.txt" holds "Changed"
      And "a" answers "Done."
      And the root is given a report from "a"

    @WT10 @WT10.1
    Scenario Outline: A diff has the stat, the forecast and the patch
      When the user writes "/agents diff <name>"
      Then what the user was told says "note.txt | 2 +-\nIt merges cleanly into main.…-Original\n+Changed"

      Examples:
        | name        |
        | a           |
        | subagents/a |

    @WT10 @WT10.2 @WT10.3
    Scenario Outline: The root's model hears of a <command> with its next request, and is not woken
      When the user writes "/agents <command> a"
      Then what the user was told says "<told>"
      And "/branches/subagents/a" does not exist
      And the user has been shown 0 dialogs
      And the conversation sent for the root does not say "The user <did>"
      When the user writes "What now?"
      Then the conversation sent for the root says 'The user <did> the branch of "a".…What now?'

      Examples:
        | command | told                                       | did       |
        | merge   | Merged subagents/a into /work/app.         | merged    |
        | discard | Discarded subagents/a. To undo: git branch | discarded |

    @LAND02 @LAND02.4
    Scenario Outline: The user can <command> several agents at once, whatever their names
      Given the root has delegated to "a b" as "implement"
      And the file "/worktrees/a b/note.txt" holds "Changed"
      And "a b" answers "Done."
      When the user writes "/agents <command> a b, a"
      Then what the user was told says "<told> subagents/a b…<told> subagents/a"

      Examples:
        | command | told      |
        | merge   | Merged    |
        | discard | Discarded |

    @WT10 @WT10.2
    Scenario: A merge in mid-turn does not prolong the root's turn
      Given the root is busy
      When the user writes "/agents merge a"
      And the root ends its turn
      Then the root is not calling its model
      And the history of the root says "The user merged the branch" once

    @WT10 @WT10.2
    Scenario: The news of a merge waits for a compaction to end
      Given the user starts a compaction
      When the user writes "/agents merge a"
      Then the history of the root does not say "The user merged"
      When the compaction ends
      Then the history of the root says "The user merged the branch" once

    @WT10 @WT10.2
    Scenario: A conflict says how to have it resolved
      Given the file "/branches/subagents/a" holds "conflict"
      When the user writes "/agents merge a"
      Then what the user was told says "subagents/a conflicts.\nTo have it resolved, write: @a Resolve the conflicts."
      And the history of the root does not say "The user merged"
      And "a" is not calling its model

    @WT10 @WT10.2
    Scenario: A slow merge shows that it is under way
      Given landing is paused
      When the user writes "/agents merge a"
      Then the status line says "Merging a"
      When landing resumes
      Then the status line is empty

    @WT10 @WT10.1 @WT10.2 @WT10.3
    Scenario Outline: What cannot be done is refused with the reason
      Given the root has an idle agent "plain"
      And the root has delegated to "busy" as "implement"
      When the user writes "/agents <typed>"
      Then what the user was told says '<reason>'

      Examples:
        | typed        | reason                        |
        | merge        | Say which: /agents merge NAME |
        | diff nobody  | There is no agent "nobody"    |
        | diff plain   | "plain" has no branch         |
        | discard busy | "busy" is still at work       |

    @WT10 @WT10.1
    Scenario: An agent with the name of a subcommand is still opened, at any depth
      Given the user has the role "lead" with "allowSubagents: true"
      And the user writes "/reload"
      And the root has delegated to "merge" as "lead"
      And "merge" has delegated to "diff"
      When the user writes "/agents merge"
      Then what the user was told says "merge (lead): thinking"
      When the user writes "/agents diff"
      Then what the user was told says "diff (general): thinking"

    @WT10 @WT10.1 @WT10.2 @WT06 @WT06.4
    Scenario: A kept agent's work is listed once, and lands from the other session, whose model hears nothing
      Given the user sets on_switch to "keep"
      And the user writes "/reload"
      And the root has delegated to "busy"
      And the user starts a new session
      When the user writes "/agents"
      Then what the user was told says "Kept for…a (implement): done, unmerged subagents/a"
      When the user writes "/agents diff a"
      Then what the user was told says "+Changed"
      When the user writes "/agents merge a"
      Then what the user was told says "Merged subagents/a"
      And what the user was told does not say "Left by"

    @WT10 @WT10.2
    Scenario: The model of another session hears nothing when the user merges a kept agent's work
      Given the user sets on_switch to "keep"
      And the user writes "/reload"
      And the root has delegated to "busy"
      And the user starts a new session
      When the user writes "/agents merge a"
      Then what the user was told says "Merged subagents/a"
      When the user writes "Hello."
      Then the conversation sent for the root does not say "The user merged"

    @WT06 @WT06.4
    Scenario: A stray that conflicts has no agent to send
      Given the file "/branches/subagents/old" holds "conflict"
      When the user writes "/agents merge subagents/old"
      Then what the user was told says "subagents/old conflicts. No agent of this session has it"

    @WT06 @WT06.4
    Scenario: Of several strays, the one that is named lands
      Given the file "/branches/subagents/old" holds ""
      And the file "/branches/subagents/older" holds ""
      When the user writes "/agents merge subagents/older"
      Then what the user was told says "Merged subagents/older into /work/app."
      And "/branches/subagents/old" exists

    @WT06 @WT06.4
    Scenario: A branch is a stray only to another session, which can land it
      When the user writes "/agents"
      Then what the user was told does not say "Left by"
      When the user starts a new session
      And the user writes "/agents merge subagents/a"
      Then what the user was told says "Merged subagents/a into /work/app."

  @real
  Rule: On real Git

    Background:
      Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
      And the user has the role "writer" with "isolation: worktree"

    @WT06 @WT06.4
    Scenario: The branch of a removed agent is listed in text
      Given the user sets toolset to "full"
      And "a" has changed "note.txt" in its worktree
      And "a" answers "Done."
      And the root stops and removes "a"
      When the user writes "/agents"
      Then a line of what the user was told matches "^Left by removed agents.*\nsubagents/a-\w+: unmerged$"

    @WT06 @WT06.4 @tui @extra
    Scenario: A new session lists the branches of the last, and can read, merge and discard them
      Given "a" has changed "note.txt" in its worktree
      And "b" has changed "lib/code.txt" in its worktree
      And these agents answer at the same moment: "a", "b"
      And the user writes "/new"
      When the user types "/agents diff"
      And the user types " s"
      Then the screen says "diff subagents/a-…diff subagents/b-"
      When the user presses the keys Escape
      And the user presses the keys C-u
      And the user writes "/agents"
      Then the screen says "none in this session…Left by removed agents…→ · subagents/a-…unmerged…subagents/b-"
      When the user presses the key Enter
      Then the screen says "note.txt…+  1 Changed"
      When the user presses the key M-m
      And the screen says "Commit the work"
      And the user presses the key Enter
      Then the screen says "Merged subagents/a-…→ · subagents/b-"
      When the user presses the key M-x
      And the user presses the key Enter
      Then the screen says "Discarded subagents/b-"
      And the screen does not say "esc back"
      And the file "/work/app/note.txt" says "Changed"
      And Git has 0 of our branches and 0 worktrees

    @WT10 @WT10.1 @tui @extra
    Scenario: The diff opens by command, from the list and from the window, and scrolls
      Given the root has an idle agent "plain"
      And "a" has changed "note.txt" in its worktree
      And "a" runs "seq -f 'Row %g.' 60 > long.txt; head -c 2 /dev/zero > blob.bin"
      When "a" answers "Done."
      Then the screen says "/agents diff a…/agents merge a"
      When the user writes "/agents diff a"
      Then the screen says "a · diff…merges cleanly into main.…3 files changed…blob.bin  new file · binary…+  1 Row 1.…more below"
      When the user presses the key PageDown
      Then the screen says "+ 20 Row 20."
      And the screen does not say "merges cleanly"
      When the user presses the key End
      Then the screen says "note.txt\n -  1 Original\n +  1 Changed"
      And the screen does not say "more below"
      When the user presses the key Escape
      And the user presses the key Down
      Then the screen says "→ ✓ plain"
      And the screen does not say "alt+g"
      When the user presses the key Down
      Then the screen says "alt+g diff  alt+m merge  alt+x discard"
      When the user presses the key M-g
      Then the screen says "a · diff"
      When the user presses the key Escape
      And the user presses the key Enter
      And the user types "good, mix"
      Then the screen says "a · writer…alt+g diff"
      When the user presses the key M-g
      Then the screen says "a · diff"
      When the user presses the key Escape
      Then the screen says "a · writer…─\n good, mix"

    @WT10 @WT10.1 @tui
    Scenario: After a restart the list has the keys without any command
      Given "a" has changed "note.txt" in its worktree
      And "a" answers "Done."
      And the user quits
      And the user resumes the session
      When the user presses the key Down
      Then the screen says "a done, unmerged subagents/a-…alt+m merge"

    @WT10 @WT10.3 @tui
    Scenario: A discard asks first, and its way back stays on the screen
      Given "a" has changed "note.txt" in its worktree
      And "a" answers "Done."
      And the user opens the window of "a"
      When the user presses the key M-x
      Then the screen says "Discard the work of a?"
      When the user presses the key Escape
      Then the screen says "a · writer"
      And Git has 1 of our branches and 0 worktrees
      When the user presses the key Escape
      And the user writes "/agents discard a"
      And the user presses the key Enter
      Then Git has 0 of our branches and 0 worktrees
      When the user writes "/agents stop all"
      Then the screen says "Discarded subagents/a-…To undo:…No agent is running"
      When the user types "!<git …><Enter>"
      And the user writes "/agents merge a"
      And the screen says "Commit the work"
      And the user presses the key Enter
      Then the file "/work/app/note.txt" says "Changed"

    @WT10 @WT10.2 @tui @extra
    Scenario: A merge that hangs shows that it is under way, and Esc cancels it
      Given "a" has changed "note.txt" in its worktree
      And "a" answers "Done."
      And the user runs "echo 'note.txt filter=slow' > .git/info/attributes; git config filter.slow.smudge 'sleep 600'"
      When the user writes "/agents merge a"
      And the screen says "Commit the work"
      And the user presses the key Enter
      Then the screen says "Merging a…cancel"
      When the user presses the key Escape
      Then the screen says "The merge of a was cancelled"
      And the file "/work/app/note.txt" says "Original"
      And Git has 1 of our branches and 0 worktrees

    @WT02 @WT02.7 @tui
    Scenario: The window shows the output of the set-up while it runs
      Given the user sets worktree_setup to "echo Step $((0 + 1)); cat /work/gate; cat /work/last"
      And the user runs "mkfifo /work/gate /work/last"
      And the root delegates to "a" as "implement"
      When the user opens the window of "a"
      Then the screen says "$ echo Step…Step 1"
      When the user runs "echo Step 2 > /work/gate"
      Then the screen says "Step 1…Step 2"
      When the user runs "echo > /work/last"
      Then the screen says "Do the job."
      And the screen does not say "Step 1"

    @WT10 @WT10.7 @WT10.2 @tui
    Scenario: On default settings three agents run the tests, two conflict, and the user lands all three
      Given these files:
        | /work/app/.gitignore | node_modules/\n.env\n                                                       |
        | /work/app/test.js    | process.loadEnvFile(); console.log('ok:', require('dep'), process.env.KEY); |
      And the user runs "git add -A && git commit -m Tests"
      And these files:
        | /work/app/node_modules/dep/index.js | module.exports = 'a dependency'; |
        | /work/app/.env                      | KEY=secret                       |
      And the root has delegated to "a" as "implement"
      And the root has delegated to "b" as "implement"
      And the root has delegated to "c" as "implement"
      When "a" runs "echo From a > note.txt; node test.js"
      Then the result says "ok: a dependency secret"
      When "b" runs "echo From b > note.txt; node test.js"
      Then the result says "ok: a dependency secret"
      When "c" runs "echo From c > lib/code.txt; node test.js"
      Then the result says "ok: a dependency secret"
      When these agents answer at the same moment: "a", "b", "c"
      Then the root is given a report from "b"
      When the user writes "/agents diff a"
      Then the screen says "merges cleanly…+  1 From a"
      When the user presses the key M-m
      And the screen says "Commit the work"
      And the user presses the key Enter
      Then the screen says "Merged subagents/a-"
      When the user writes "/agents diff c"
      Then the screen says "merges cleanly…+  1 From c"
      When the user presses the key Escape
      And the user opens the window of "c"
      And the user presses the key M-m
      And the screen says "Commit the work"
      And the user presses the key Enter
      Then the screen says "Merged subagents/c-"
      When the user writes "/agents diff b"
      Then the screen says "It conflicts with main in note.txt.…+  1 From b"
      When the user presses the key M-m
      Then the screen says "Nothing was…changed.…Send b to resolve the conflicts?"
      When the user presses the key Escape
      Then "b" is not calling its model
      And the file "/work/app/note.txt" says "From a"
      When the user writes "/agents merge b"
      And the user presses the key Enter
      Then the conversation sent for "b" says "Resolve the conflicts with main."
      When "b" runs "git merge main; echo Both > note.txt" and answers "Resolved."
      Then the root is given a report from "b" saying "Resolved.…merges cleanly"
      And the conversation sent for the root says 'The user merged the branch of "a"…The user merged the branch of "c"'
      When the user presses the keys Down
      And the user presses the keys Down M-m
      And the screen says "Commit the work"
      And the user presses the key Enter
      Then the screen says "Merged subagents/b-"
      When the user runs "cat note.txt lib/code.txt; git status --porcelain"
      Then what the user's command printed is:
        """
        Both
        From c

        """
      And Git has 0 of our branches and 0 worktrees
