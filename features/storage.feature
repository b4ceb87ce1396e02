Feature: Storage
  Each parent has one small file, written whole and under the tree's lock. A fault changes nothing.

  @F02 @F02.1 @fake @real @process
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
    And the store holds 1 parent file

  @F02 @F02.2 @REL04
  Scenario: A parent's file is whole in the middle of a write, and after a crash there
    Given the root has an idle agent "a"
    And writing is paused
    When the root delegates to "b"
    Then something has reached writing
    And the file of the root holds the children "a"
    When Pi is killed
    And writing resumes
    And the user resumes the session
    Then the root has asked "a" "Again."

  @F02 @F02.3 @S09 @S09.1 @S09.2 @fake @real @changes-history
  Scenario: A second window is refused only while the first is active, and then sees its work
    Given the root has delegated to "a"
    When the user opens the same session in a second window
    Then the store has "a" as running
    When the root delegates to "b"
    Then the call fails with ROOT_SCOPE_IN_USE saying "Try again"
    When "a" answers "Done in the first."
    And the user turns to the first window
    And the user turns to the second window
    And the root has asked "a" "Again."
    Then the conversation sent for "a" says "Done in the first.…Again."

  @F02 @F02.4 @S17 @S17.1 @fake @real
  Scenario: Two roots in one project are separate
    Given the root has delegated to "a"
    When the user opens another session in a second window
    And the root asks "a" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND
    When the root delegates to "a"
    Then the result's details include ok true and delegation_status.liveAgents 1
    And the store holds 2 parent files

  @S09 @S09.3 @fake @real
  Scenario: Opening a window takes no lock and writes nothing
    When the user writes "Hello."
    Then "/home/user/.pi/agent/subagents" does not exist

  @F03 @F03.1 @C02 @C02.2 @C02.3 @S17 @S17.2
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

  @C02 @C02.3
  Scenario Outline: A directory of the store that is deleted in use is not made again
    Given the root has delegated to "a"
    And "/home/user/.pi/agent/subagents/<directory>" is deleted
    When the root delegates to "b"
    Then the call fails with STORE_ERROR saying "<directory>"
    And "b" has made 0 model calls
    And "/home/user/.pi/agent/subagents/<directory>" does not exist
    And the only files under "/work" are nothing

    Examples:
      | directory |
      | sessions  |
      | histories |

  @C02 @C02.1 @C02.4 @S08 @S08.1
  Scenario: A full disk fails closed, and work goes on once there is room
    Given the root has an idle agent "a"
    And the disk is full
    When the root delegates to "b"
    Then the call fails with STORE_ERROR saying "ENOSPC…free space"
    And the lock is free
    And the only files under "/work" are nothing
    When the disk works again
    Then the root has delegated to "b"
    And the root has asked "a" "Again."

  @F04 @F04.1 @F04.3 @S08 @S08.1
  Scenario Outline: A failed save takes back the new agent, and nothing else
    Given the root has an idle agent "sibling"
    And the disk refuses to save an agent as <state>
    When the root delegates to "new"
    Then the call fails with STORE_ERROR
    And "new" has made 0 model calls
    And the file of the root holds the children "sibling"
    And the store holds 1 history

    Examples:
      | state   |
      | opening |
      | running |

  @F04 @F04.2
  Scenario: A failed ask keeps the history and the state
    Given the root has an idle agent "a"
    And opening fails with "No such luck"
    When the root asks "a" "Lost."
    Then the call fails with SUBAGENT_START_FAILED
    And the store has "a" as idle
    And the root has 1 report from "a"
    When the root has asked "a" "Again."
    Then the conversation sent for "a" says "The first answer.\nAgain."

  @F04 @F04.1 @S08 @S08.3 @fake @real @extra
  Scenario: Esc while an agent opens takes it back
    Given the probe extension is installed
    And opening is paused
    When the root delegates to "a"
    And something has reached opening
    And the user presses Esc
    Then the call fails with ABORTED
    And the store holds 0 histories
    And the lock is free

  @S08 @S08.3
  Scenario: A quit before the first reply leaves an agent that can be asked
    Given the root has delegated to "a"
    When the user quits
    And the user resumes the session
    Then the root has asked "a" "Carry on."

  @C01 @C01.3 @D01 @D01.1 @D01.2 @D01.3
  Scenario: The stores of older extensions are left alone
    Given the file "/work/app/.pi/subagents/sessions/old.json" holds '{"children": {"a": {}}}'
    When the root calls ask_subagent with id "a" and prompt "Hello?"
    Then the call fails with INVALID_ARGUMENT saying 'use "name"'
    When the root asks "a" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND
    And the root has delegated to "a"
    And nothing under "/work/app" has been read
    And the only files under "/work/app" are ".pi/subagents/sessions/old.json"

  @D02 @D02.1 @D02.2 @real
  Scenario: A child's history opens as a session of its own
    Given the root has an idle agent "a"
    And the root has delegated to "b"
    When the user opens the history of "a" in a second window
    And the user writes "Just us now."
    Then the conversation sent for the root says "The first answer.\nJust us now."
    When the root asks "b" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND
    When the root delegates to "b"
    Then the result says "Your subagents: 1, 1 running"
    When the user turns to the first window
    Then the file of the root holds the children "a" and "b"
    And the store has "b" as running

  @D02 @D02.2 @real @extra
  Scenario: The history of an agent with children opens too, but its children stay the root's
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the file of "lead" is saved unchanged
    When the user opens the history of "lead" in a second window
    And the root asks "x" "Hello?"
    Then the call fails with STORE_ERROR saying "belongs to another session"
    And that file is left as it was
    And "lead > x" has made 1 model call

  @D03 @D03.1 @D03.2 @D03.3 @real
  Scenario: Histories stay out of Pi's picker and --continue, unless their directory is named
    Given the probe extension is installed
    And the root delegates "[consume]" to "silent"
    And the root has delegated to "a"
    And "a" runs "echo $((6 * 7))"
    Then the history of "silent" is a valid private session in "/work/app"
    And the history of "a" is a valid private session in "/work/app"
    And Pi lists 1 session, and 2 when the private directory is named
    When the user opens "pi --continue" in a second window
    And the user writes "Who is this?"
    Then the conversation sent for the root says "Task submitted to…Who is this?"
    When the user opens "pi --continue --session-dir /home/user/.pi/agent/subagents/histories" in a second window
    And the user writes "And this?"
    Then the conversation sent for the root says "Do the job.…42…And this?"

  @D03 @D03.4 @real
  Scenario Outline: A session directory for the root is not one for its children
    Given <override>
    When the root has an idle agent "a"
    Then the history of "a" is a valid private session in "/work/app"
    And no file under "/work/mine" contains '"role":"user","content":[{"type":"text","text":"Do the job."'

    Examples:
      | override                                                          |
      | Pi's settings include {"sessionDir": "/work/mine"}                |
      | Pi's environment sets PI_CODING_AGENT_SESSION_DIR to "/work/mine" |
      | Pi is started with "--session-dir /work/mine"                     |

  @D03 @D03.5 @real
  Scenario: A history that is recorded elsewhere opens where it is, and Pi still lists it
    Given the root has an idle agent "a"
    And the directory "/home/user/.pi/agent/sessions/old"
    And the history of "a" is moved to "/home/user/.pi/agent/sessions/old/a.jsonl", and its record follows
    When the root has asked "a" "Again."
    Then the file "/home/user/.pi/agent/sessions/old/a.jsonl" says "The first answer.…Again."
    And Pi lists 2 sessions, and 0 when the private directory is named

  @D05 @D05.1 @real
  Scenario Outline: A symlink or a file on the private path is refused
    Given the directory "/work/elsewhere"
    And <obstacle>
    When the root delegates to "a"
    Then the call fails with STORE_ERROR saying "is a symlink or not a directory"
    And the only files under "/work/elsewhere" are nothing
    And "/work/elsewhere/histories" does not exist
    And "/work/elsewhere/locks" does not exist

    Examples:
      | obstacle                                                                     |
      | "/home/user/.pi/agent/subagents" is a symlink to "/work/elsewhere"           |
      | "/home/user/.pi/agent/subagents/histories" is a symlink to "/work/elsewhere" |
      | "/home/user/.pi/agent/subagents/locks" is a symlink to "/work/elsewhere"     |
      | the file "/home/user/.pi/agent/subagents" holds "text"                       |
      | the file "/home/user/.pi/agent/subagents/sessions" holds "text"              |

  @D05 @D05.2 @real
  Scenario Outline: A symlink that is not on the private path is fine
    Given the directory "/work/elsewhere"
    And "<link>" is a symlink to "<target>"
    And Pi's environment sets PI_CODING_AGENT_DIR to "<agent directory>"
    When the root delegates to "a"
    Then the call succeeds

    Examples:
      | link                          | target               | agent directory      |
      | /work/linked                  | /home/user/.pi/agent | /work/linked         |
      | /home/user/.pi/agent/sessions | /work/elsewhere      | /home/user/.pi/agent |

  @D05 @D05.3 @D05.4 @real
  Scenario: New directories are private, and old ones keep their mode
    Given the user runs "mkdir -m 750 /home/user/.pi/agent/subagents"
    When the root has delegated to "a"
    Then "/home/user/.pi/agent/subagents" has the mode 750
    And "/home/user/.pi/agent/subagents/histories" has the mode 700
    And "/home/user/.pi/agent/subagents/sessions" has the mode 700
    And "/home/user/.pi/agent/subagents/locks" has the mode 700
    And the history of "a" is a valid private session in "/work/app"

  @SET07 @SET07.1
  Scenario: The history tells a long conversation's whole cost, and that of a task that a kill cut off
    Given the root has an idle agent "a"
    And the root has asked "a" "Say more."
    And "a" answers "{4000 × Many more words. }"
    And the root has asked "a" "Once more."
    And "a" calls read with path "note.txt"
    And Pi is killed
    And the user opens another session in a second window
    When the user writes "/agents history"
    Then what the user was told says "a (general): interrupted, $0.03"

  @SET07 @SET07.1
  Scenario: The history tells a stopped agent from a removed one
    Given the user sets toolset to "full"
    And the root has delegated to "halted"
    And the root stops "halted"
    And the root has an idle agent "gone"
    And the root stops and removes "gone"
    When the user writes "/agents history"
    Then what the user was told says:
      | 2 agents                  |
      | halted (general): stopped |
      | (removed): done, $0.01    |

  @SET08 @SET08.1 @SET08.2
  Scenario: Cleaning leaves nothing of a deleted session's nested and removed agents
    Given the user sets toolset to "full"
    And the user has the role "lead" with "allowSubagents: true"
    And the root has an idle agent "gone"
    And the root stops and removes "gone"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "tester"
    And the root stops "lead"
    And the user starts a new session
    And the previous session's file is deleted
    When the user writes "/agents clean"
    Then what the user was told says "Agents whose session file was not found…: 1 item…/work/app: lead, lead > tester"
    When the user chooses "All of it"
    Then the only files under "/home/user/.pi/agent/subagents" are "setting.json"
