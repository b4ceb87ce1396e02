Feature: The lock
  One window at a time runs a session's agents. Another may take over once the holder is dead or has gone silent.

  @S09 @S09.1
  Scenario: The lock is private, and a second window is told who has it
    Given the root has delegated to "a"
    Then the lock's directory has the mode 700
    And the lock's owner file has the mode 600
    When the user opens the same session in a second window
    And the root delegates to "b"
    Then the call fails with ROOT_SCOPE_IN_USE saying "Another Pi window is running this session's agents. Try again when they are done."

  @F02 @F02.3
  Scenario Outline: A holder that is not known to be dead keeps the lock until it is stale
    Given the root has delegated to "a"
    And Pi is killed
    And the lock's owner file is <change>
    When the user resumes the session
    And the root delegates to "b"
    Then the call fails with ROOT_SCOPE_IN_USE
    And what the user was told does not say "Interrupted"
    When the window stalls until its lock is stale
    And the root has delegated to "b"
    Then what the user was told says "Interrupted, with no report: a."

    Examples:
      | change                     |
      | written by another machine |
      | deleted                    |

  @REL05 @REL05.1
  Scenario Outline: A window whose lock was taken finds out before it writes
    Given the root has an idle agent "idle"
    And the root has delegated to "old" and "other"
    And the window stalls until its lock is stale
    And the user opens the same session in a second window
    And the root has delegated to "new"
    And the user turns to the first window
    When the root <acts>
    Then the call fails with ROOT_SCOPE_IN_USE saying "Another window took over this session's agents. Try again when its agents are done."
    And what the user was told says "this window's agents were stopped" once
    And "old" is not calling its model
    And "other" is not calling its model
    And the store holds 4 histories
    And the store holds 1 parent file
    And the store has "old" as interrupted
    And the history of "old" does not say "subagent-task-ended"

    Examples:
      | acts                 |
      | delegates to "third" |
      | asks "idle" "Again." |

  @REL05 @REL05.2
  Scenario: A window whose lock was taken leaves the new lock alone when it quits
    Given the root has delegated to "old"
    And the window stalls until its lock is stale
    And the user opens the same session in a second window
    And the root has delegated to "new"
    And the user turns to the first window
    And the root delegates to "third"
    And the call fails with ROOT_SCOPE_IN_USE
    When the user quits
    Then the lock is held
    When "new" answers "Done."
    Then the store has "new" as idle

  @REL05 @REL05.1
  Scenario: A window that lost its lock can work again once the other is done
    Given the root has delegated to "old"
    And the window stalls until its lock is stale
    And the user opens the same session in a second window
    And the root has an idle agent "new"
    And the user turns to the first window
    When "old" answers "Too late."
    Then the store has "old" as interrupted
    And the root has asked "new" "Again."

  @END09 @END09.2
  Scenario: A window whose own agent holds the lock is told what to do
    Given the user sets on_reload to "stop"
    And input is paused
    And the root delegates to "a"
    And the user writes "/reload"
    And 8 seconds pass
    When the root delegates to "b"
    Then the call fails with ROOT_SCOPE_IN_USE saying "an extension is holding it. Try again later, or ask the user to restart Pi."

  @END09 @END09.2
  Scenario: A lock that cannot be made is not taken for another window's
    Given the root has an idle agent "a"
    And the disk is read-only
    When the root delegates to "b"
    Then the call fails with STORE_ERROR saying "Cannot use /home/user/.pi/agent/subagents: EROFS"

  @END09 @END09.3
  Scenario: A session file that is itself a symlink leads to the same tree
    Given the file "/work/real.jsonl" holds '{"type":"session","version":3,"id":"root","cwd":"/work/app"}\n'
    And "/work/alias.jsonl" is a symlink to "/work/real.jsonl"
    And the user opens "pi --session /work/alias.jsonl" in a second window
    And the root has delegated to "a"
    And the user quits
    When the user opens "pi --session /work/real.jsonl" in a second window
    Then the root has asked "a" "Again."
    And the file of the root holds the children "a"

  @REL05 @REL05.1
  Scenario: A window that lost its lock leaves the agent's worktree to the new holder
    Given the user sets isolation to "worktree"
    And the root has delegated to "old"
    And the window stalls until its lock is stale
    And the user opens the same session in a second window
    And the root has delegated to "new"
    And the user turns to the first window
    # The report would wait here if this window touched the worktree.
    And committing is paused
    When "old" answers "Too late."
    And the user writes "Any news?"
    Then the root is given a report from "old"

  @S09 @S09.3
  Scenario: A session that is not saved has no agents to list, and no lock to look for
    Given Pi is started with "--no-session"
    When the user writes "/agents"
    Then what the user was told is:
      """
      There are no agents yet. Ask Pi to hand a task to a subagent.
      /agents history lists those of earlier sessions.
      """
