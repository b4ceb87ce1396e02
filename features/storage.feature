Feature: Storage
  Each parent has one small file, written whole and under the tree's lock. A fault changes nothing.

  @F02 @fake @real @process
  Scenario: Simultaneous updates lose nothing
    When the root makes these calls in one turn:
      | subagent | {"name": "a", "prompt": "Go."} |
      | subagent | {"name": "b", "prompt": "Go."} |
      | subagent | {"name": "c", "prompt": "Go."} |
    And these agents answer at the same moment: "a", "b", "c"
    Then the lock is free
    And the store has "a" as idle
    And the store has "b" as idle
    And the store has "c" as idle
    And the store holds 1 parent file, and nothing half-written

  @S09 @F02 @fake @real
  Scenario: A second window is refused only while the first is active, and then sees its work
    Given the root has delegated to "a"
    When the user opens the same session in a second window
    Then the store has "a" as running
    When the root delegates to "b"
    Then the call fails with ROOT_SCOPE_IN_USE saying "Try again"
    When "a" answers "Done in the first."
    And the user turns to the first window
    And the root is given a report from "a"
    And the lock is free
    And the user turns to the second window
    And the root has asked "a" "Again."
    Then the conversation sent for "a" says "Done in the first.…Again."

  @S17 @F02 @fake @real
  Scenario: Two roots in one project are separate
    Given the root has delegated to "a"
    When the user opens another session in a second window
    And the root asks "a" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND
    When the root delegates to "a"
    Then the result's details include {"ok": true, "delegation_status": {"liveAgents": 1}}
    And the store holds 2 parent files, and nothing half-written

  @S09 @fake @real
  Scenario: Opening a window takes no lock and writes nothing
    When the user writes "Hello."
    Then "/home/user/.pi/agent/subagents" does not exist

  @F03 @C02
  Scenario Outline: A file that changes while in use is never overwritten
    Given the root has delegated to "a"
    And the file of the root is <damage>
    When the root delegates to "b"
    Then the call fails with STORE_ERROR
    And the error names that file, which is left as it was
    When "a" answers "Still mine."
    Then the root is given a report from "a" saying "Still mine.…Saving its state failed"
    And that file is left as it was
    When the root delegates to "b"
    Then the call fails with STORE_ERROR

    Examples:
      | damage                |
      | given another root    |
      | given another owner   |
      | given another parent  |
      | overwritten with junk |
      | deleted               |

  @C02 @S08
  Scenario: A full disk fails closed, and work goes on once there is room
    Given the root has an idle agent "a"
    And the disk is full
    When the root delegates to "b"
    Then the call fails with STORE_ERROR saying "ENOSPC…free space"
    And the lock is free
    And the only files under "/work" are []
    When the disk works again
    Then the root has delegated to "b"
    And the root has asked "a" "Again."

  @F04 @S08
  Scenario Outline: A failed save takes back the new agent, and nothing else
    Given the root has an idle agent "sibling"
    And the disk refuses to save an agent as <state>
    When the root delegates to "new"
    Then the call fails with STORE_ERROR
    And "new" has made 0 model calls
    And the file of the root holds the children ["sibling"]
    And the store holds 1 history

    Examples:
      | state   |
      | opening |
      | running |

  @F04
  Scenario: A failed ask keeps the history and the state
    Given the root has an idle agent "a"
    And opening fails with "No such luck"
    When the root asks "a" "Lost."
    Then the call fails with SUBAGENT_START_FAILED
    And the store has "a" as idle
    And the root has 1 report from "a"
    When the root has asked "a" "Again."
    Then the conversation sent for "a" says "The first answer.\nAgain."

  @S08 @F04 @fake @real
  Scenario: Esc while an agent opens takes it back
    Given the probe extension is installed
    And opening is paused
    When the root delegates to "a"
    And something has reached opening
    And the user presses Esc
    Then the call fails with ABORTED
    And the store holds 0 histories
    And the lock is free

  @S08
  Scenario: A quit before the first reply leaves an agent that can be asked
    Given the root has delegated to "a"
    When the user quits
    And the user resumes the session
    Then the root has asked "a" "Carry on."

  @D01
  Scenario: The stores of older extensions are left alone
    Given the file "/work/app/.pi/subagents/sessions/old.json" holds '{"children": {"a": {}}}'
    When the root calls ask_subagent with {"id": "a", "prompt": "Hello?"}
    Then the call fails with INVALID_ARGUMENT saying 'use "name"'
    And the root has delegated to "a"
    And nothing under "/work/app" has been read
    And the only files under "/work/app" are [".pi/subagents/sessions/old.json"]

  @D02 @real
  Scenario: A child's history opens as a session of its own
    Given the root has an idle agent "a"
    And the root has delegated to "b"
    When the user opens the history of "a" in a second Pi
    And the user writes "Just us now."
    Then the conversation sent for the root says "The first answer.\nJust us now."
    When the root asks "b" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND
    When the user turns to the first window
    Then the store has "b" as running

  @D03 @real
  Scenario: Histories stay out of Pi's picker and --continue
    Given the root has delegated to "a"
    And "a" runs "true"
    And the call succeeds
    Then Pi lists 1 session, and 1 when the private directory is named
    And pi --continue opens the root's session

  @D03 @real
  Scenario: Session-directory overrides do not spread, and a history elsewhere opens where it is
    Given Pi's settings include {"sessionDir": "/work/by-setting"}
    And Pi's environment sets PI_CODING_AGENT_SESSION_DIR to "/work/by-variable"
    And Pi is started with "--session-dir /work/by-flag"
    And the root has an idle agent "a"
    Then the history of "a" is a valid private session in "/work/app"
    When the lock is free
    And the history of "a" is moved to "/work/moved.jsonl", and its record follows
    And the root has asked "a" "Again."
    Then the file "/work/moved.jsonl" says "The first answer.…Again."
    And the store holds 0 histories

  @D05 @real
  Scenario Outline: A symlink or a file on the private path is refused
    Given the directory "/work/elsewhere"
    And <obstacle>
    When the root delegates to "a"
    Then the call fails with STORE_ERROR saying "is a symlink or not a directory"
    And the only files under "/work/elsewhere" are []

    Examples:
      | obstacle                                                                     |
      | "/home/user/.pi/agent/subagents" is a symlink to "/work/elsewhere"           |
      | "/home/user/.pi/agent/subagents/histories" is a symlink to "/work/elsewhere" |
      | the file "/home/user/.pi/agent/subagents/sessions" holds "text"              |

  @D05 @real
  Scenario: A linked agent directory is fine, new directories are private, and old ones keep their mode
    Given "/work/linked" is a symlink to "/home/user/.pi/agent"
    And Pi's environment sets PI_CODING_AGENT_DIR to "/work/linked"
    And the directory "/home/user/.pi/agent/subagents"
    And "/home/user/.pi/agent/subagents" is given the mode 750
    When the root delegates to "a"
    Then the call succeeds
    And "/home/user/.pi/agent/subagents" has the mode 750
    And "/home/user/.pi/agent/subagents/histories" has the mode 700
    And "/home/user/.pi/agent/subagents/sessions" has the mode 700
    And "/home/user/.pi/agent/subagents/locks" has the mode 700
