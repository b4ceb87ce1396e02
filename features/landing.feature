Feature: Landing an agent's work
  A report says what a merge would do. With the full toolset, a caller that can write merges with merge_subagent.

  Rule: On real Git

    Background:
      Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
      And the user has the role "writer" with "isolation: worktree"
      And the user sets toolset to "full"

    @WT09 @WT09.1 @real
    Scenario: The commit on the agent's branch has its reply as the message, and never the prompt
      Given the user runs "git config --unset user.email"
      And the root calls subagent with name "a", prompt "## Fix the note's spelling. Take care.\nIt is in note.txt." and agent_type "writer"
      And "a" runs "echo Changed > note.txt"
      When "a" answers "# Correct the note\nTwo words were wrong."
      And the root is given a report from "a"
      And the user runs "git log -1 --format=%B $(git branch --list 'subagents/*')"
      Then what the user's command printed is:
        """
        Correct the note

        Two words were wrong.

        Subagent: a


        """

    @WT09 @WT09.2 @WT09.3 @WT10 @WT10.4 @WT10.5 @real
    Scenario: Of three agents two conflict; one resolves it, and all three land
      Given "a" has changed "note.txt" in its worktree
      And "c" has changed "lib/code.txt" in its worktree
      And the root has delegated to "b" as "writer"
      And "b" runs "echo From b > note.txt"
      When "a" answers "Done."
      Then the root is given a report from "a" saying "It merges cleanly into main."
      When "c" answers "Done."
      Then the root is given a report from "c"
      And the report does not say "conflicts"
      When "b" answers "Done."
      Then the root is given a report from "b" saying 'merges cleanly into main. It conflicts with the branch of "a" in note.txt.'
      When the root merges "a"
      Then the result says "Merged subagents/a-… into main: 1 file changed"
      When the root merges "c"
      And the call succeeds
      And the user runs "git rev-parse HEAD > /work/before"
      And the root merges "b"
      Then the call fails with MERGE_CONFLICT saying "conflicts with main in note.txt. Nothing was changed.…ask_subagent…git merge"
      When the user runs "git status --porcelain; git rev-parse HEAD | diff - /work/before"
      Then what the user's command printed is empty
      When the root has asked "b" "Look again."
      And "b" answers "Not resolved."
      Then the root is given a report from "b" saying "Not resolved.…It conflicts with main in note.txt."
      When the root has asked "b" "Resolve it."
      And "b" runs "git merge main; echo Both > note.txt; git add note.txt" and answers "Resolved."
      Then the root is given a report from "b" saying "Resolved.…merges cleanly"
      When the root merges "b"
      And the call succeeds
      And the user runs "cat note.txt lib/code.txt; git status --porcelain"
      Then what the user's command printed is:
        """
        Both
        Changed

        """
      And Git has 0 of our branches and 0 worktrees
      When the root has asked "a" "Again."
      Then the conversation sent for "a" says "Again.…The branch had been merged, so"

    @WT10 @WT10.5 @real @extra
    Scenario Outline: A merge that would overwrite <what> changes nothing
      Given "a" has changed "<file>" in its worktree
      And "a" answers "Done."
      And the root is given a report from "a"
      And the user runs "git config merge.autoStash true; echo Mine > <file>; <more>"
      When the root merges "a"
      Then the call fails with MERGE_CONFLICT saying "would overwrite uncommitted changes in <file>. Nothing was changed."
      And the file "/work/app/<file>" says "Mine"
      And Git has 1 of our branches and 0 worktrees

      Examples:
        | what              | file     | more                            |
        | a changed file    | note.txt | true                            |
        | an untracked file | new.txt  | true                            |
        | an ignored file   | new.txt  | echo new.txt > .git/info/exclude |

    @WT10 @WT10.4 @WT05 @WT05.1 @real
    Scenario: Nothing is merged into a detached HEAD
      Given "a" has changed "note.txt" in its worktree
      And "a" answers "Done."
      And the root is given a report from "a"
      And the user runs "git checkout -q --detach"
      When the root merges "a"
      Then the call fails with MERGE_FAILED saying "is on a detached HEAD. Switch to the branch"
      And Git has 1 of our branches and 0 worktrees

    @WT10 @WT10.4 @real @extra
    Scenario: Work that a kill left uncommitted is merged too
      Given "a" has changed "note.txt" in its worktree
      And Pi is killed
      And the user resumes the session
      When the root merges "a"
      Then the call succeeds
      And the file "/work/app/note.txt" says "Changed"
      And Git has 0 of our branches and 0 worktrees

    @WT10 @WT10.4 @WT04 @WT04.1 @real @extra
    Scenario: A lead merges into its own worktree, which its child cannot write to
      Given the user has the role "lead" with "isolation: worktree\nallowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "x" as "writer"
      And "lead" ends its turn
      When "lead > x" writes "Stray" to the file "/work/app/note.txt"
      Then the result says "not yours"
      When "lead > x" runs "echo From x > note.txt" and answers "Done."
      And "lead" merges "x"
      Then the result says "into subagents/lead-"
      When "lead" answers "Done."
      Then the root is given a report from "lead" saying "note.txt…1 file changed"
      And the checkout is as it was committed
      And Git has 1 of our branches and 0 worktrees

    @WT10 @WT10.6 @real
    Scenario: A root whose tools cannot write cannot merge
      Given Pi is started with "--exclude-tools edit,write"
      And the root has an idle agent "a" as "writer"
      When the root merges "a"
      Then the call fails with DELEGATION_DISABLED saying "A merge changes files"

  Rule: On the fakes

    Background:
      Given the user has the role "writer" with "isolation: worktree"
      And the user sets toolset to "full"
      And the root has delegated to "a" as "writer"
      And the file "/worktrees/a/note.txt" holds "Changed"

    @WT10 @WT10.4
    Scenario: Only an idle agent's branch is merged, and only once
      When the root merges "a"
      Then the call fails with SUBAGENT_BUSY saying "still at work"
      When "a" answers "Done."
      And the root merges " a "
      Then the result says "Merged subagents/a into /work/app."
      And the result's details include name "a" and status "merged"
      When the root merges "a"
      Then the call fails with MERGE_FAILED
      When the root has an idle agent "plain"
      And the root merges "plain"
      Then the call fails with MERGE_FAILED saying "has no branch. It changed nothing, or it works without a worktree, where its changes are in place already."

    @WT10 @WT10.6
    Scenario: A lead that cannot write is not offered the tool
      Given the user has the role "reader" with "readonly: true\nallowSubagents: true"
      And the user has the role "lead" with "allowSubagents: true"
      And the user writes "/reload"
      When the root has delegated to "reader" as "reader"
      And the root has delegated to "lead" as "lead"
      Then the tools of "reader" exclude merge_subagent
      And the tools of "lead" include merge_subagent

    @WT09 @WT09.1 @WT09.3
    Scenario: A task that was stopped is committed as unfinished, beside its siblings that have branches
      Given the root has delegated to "b" as "writer"
      And the root has delegated to "plain"
      When the user writes "/agents stop a"
      Then the root is given a report from "a" saying "Commit: a /  / true. Siblings: b."

    @WT06 @WT06.3
    Scenario: Removing an agent names its unmerged branch
      Given "a" answers "Done."
      When the root stops and removes "a"
      Then the result says '"a" left the unmerged branch subagents/a.'

    @WT10 @WT10.4
    Scenario: A lead merges into its own worktree, but work in another project goes to that project
      Given the user has the role "lead" with "isolation: worktree\nallowSubagents: true"
      And the trusted project "/work/app" allows "/work/lib"
      And the user writes "/reload"
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "near" as "writer"
      And "lead" has delegated to "far" as "writer" in "/work/lib"
      And these files:
        | /worktrees/near/note.txt | Changed |
        | /worktrees/far/note.txt  | Changed |
      And these agents answer at the same moment: "lead > near", "lead > far"
      When "lead" merges "near"
      Then the result says "Merged subagents/near into /worktrees/lead."
      When "lead" merges "far"
      Then the result says "Merged subagents/far into /work/lib."

    @WT10 @WT10.4
    Scenario: A fault of Git's own is a failed merge, and the branch stays
      Given "a" answers "Done."
      And landing fails with "git was not found"
      When the root merges "a"
      Then the call fails with MERGE_FAILED saying "git was not found."
      And "/branches/subagents/a" exists
