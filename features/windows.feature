Feature: One tree, however it is reached
  A session has one tree and one lock. A window that was away erases nothing, and a refusal names its real cause.

  Background:
    Given the probe extension is installed

  @END09 @END09.1 @real @changes-history
  Scenario Outline: A window that wakes after another has given its agent a task erases neither that task nor that window's conversation
    Given the user sets isolation to "<isolation>"
    And work is paused
    And the root has delegated to "a"
    And "a" calls work
    And the window stalls until its lock is stale
    And the user opens the same session in a second window
    And the root has asked "a" "The second task."
    And "a" answers "The second answer."
    And the user quits
    When the user turns to the first window
    And work resumes
    And Pi is sent SIGCONT
    Then what the user was told says "Another window took over"
    When the user quits and resumes the session
    And the root has asked "a" "The third task."
    Then the conversation sent for "a" says "The second task.\nThe second answer.\nThe third task."
    And the conversation sent for the root says "The second answer."

    Examples:
      | isolation |
      | none      |

    @extra
    Examples:
      | isolation |
      | process   |

  @END09 @END09.1
  Scenario: What an older task adds to the history late does not displace a newer one
    Given the root has an idle agent "a"
    And the root has asked "a" "The second task."
    And "a" answers "The second answer."
    And the history of "a" is given a late entry by its first task
    When the root has asked "a" "The third task."
    Then the conversation sent for "a" says "The second answer.\nThe third task."

  @END09 @END09.2
  Scenario Outline: After a reload with a stuck agent, the window is not told of another
    Given the user sets on_reload to "stop"
    And input is paused
    And the root delegates to "a"
    When the user writes "/reload"
    And <deadline> seconds pass
    And the root delegates to "b"
    Then the call fails with ROOT_SCOPE_IN_USE saying "An agent from before this window's reload or switch has not stopped"
    And the result does not say "Another"
    When input resumes
    Then the root has delegated to "b"

    Examples: The fake clock must be moved past the shutdown's deadline
      | deadline |
      | 8        |

    @real @extra
    Examples: On the real Pi the reload itself takes that long
      | deadline |
      | 0        |

  @END09 @END09.2
  Scenario: A store that was read-only when the lock was to go says so, and works again afterwards
    Given the root has delegated to "a"
    And the disk is read-only
    And "a" answers "Done."
    When the root delegates to "b"
    Then the call fails with STORE_ERROR saying "EROFS"
    When the disk works again
    Then the root has delegated to "b"

  @END09 @END09.2 @C02 @C02.3 @fake @real
  Scenario: A store that is deleted in use is named as that
    Given the root has delegated to "a"
    And "/home/user/.pi/agent/subagents/locks" is deleted
    When the root delegates to "b"
    Then the call fails with STORE_ERROR saying "/subagents/locks was deleted while in use"
    And "a" is not calling its model

  @END09 @END09.3 @fake @real @changes-history
  Scenario: A session that is reached through a symlink has the same tree and the same lock
    Given the file "/work/real/root.jsonl" holds '{"type":"session","version":3,"id":"root","cwd":"/work/app"}\n'
    And "/work/link" is a symlink to "/work/real"
    And the user opens "pi --session /work/link/root.jsonl" in a second window
    And the root has delegated to "a"
    When the user opens "pi --session /work/real/root.jsonl" in a second window
    And the root asks "a" "Hello?"
    Then the call fails with ROOT_SCOPE_IN_USE
    When "a" answers "Done."
    Then the root has asked "a" "Hello?"
    And the store holds 1 parent file

  @END09 @END09.3 @REL07 @fake @real @extra
  Scenario: A tree that an earlier version stored under a symlinked path opens by either path
    Given the directory "/work/real"
    And the directory "/home/user/.pi/agent/sessions"
    And "/home/user/.pi/agent/sessions/--work-app--" is a symlink to "/work/real"
    When the user resumes the session that test/fixtures/format-1 holds
    And the root has asked "mapper" "By the old path."
    And "mapper" answers "Yes."
    And the user quits
    And the user opens "pi --session /work/real/2026-12-25T20-02-33-915Z_01a2aecc-4b39-734c-8395-e0374c24e975.jsonl" in a second window
    And the root has asked "mapper" "By the real path."
    Then the conversation sent for "mapper" says "Three files.…By the old path.…By the real path."
    And the store holds 2 parent files

  @END01 @END01.2 @real
  Scenario: A task is counted once, though a second window took it for cut off while the first stalled
    Given the root has delegated to "a"
    And work is paused
    And "a" calls work
    And the window stalls until its lock is stale
    And the user opens the same session in a second window
    And the user quits
    When the user turns to the first window
    And work resumes
    And Pi is sent SIGCONT
    And the user quits
    And the user resumes the session
    Then the children add 1 cents to Pi's totals, if this Pi can record that
