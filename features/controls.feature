Feature: Steering and stopping agents by hand

  Background:
    Given the probe extension is installed
    And the user has the role "lead" with "allowSubagents: true"

  @UX05 @UX05.1 @real @tui @process
  Scenario: Typing in the window steers a running agent, and the steer shows until it is read
    Given the root has delegated to "a"
    And the user opens the window of "a"
    When the user writes "Skip the slow tests."
    Then the screen says "Steering: Skip the slow tests."
    When "a" answers "Halfway."
    Then the conversation sent for "a" says "Skip the slow tests."
    And the screen does not say "Steering:"

  @UX05 @UX05.2 @UX05.3 @real @tui
  Scenario: A side chat is private, and /continue reports
    Given the root has an idle agent "a"
    And the user opens the window of "a"
    When the user writes "Why so?"
    And "a" answers "Because."
    Then the screen says "Why so?…Because.…done"
    When the user writes "/continue Tell your parent."
    And "a" answers "Here it is."
    Then the root is given a report from "a" saying 'Here it is.…The user gave it this task: "Tell your parent."'
    And the root has 2 reports from "a"
    And the conversation sent for the root does not say "Because."

  @UX05 @UX05.2
  Scenario: A side chat takes a slot, and the parent is told why the agent is busy
    Given the user sets max_live_agents to 1 and max_queued_tasks to 0
    And the root has an idle agent "a"
    When the user says "Why so?" in the window of "a"
    And the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying "in a side chat with the user, which sends you no report"
    When the root steers "a" with "Stop chatting."
    Then the call fails with SUBAGENT_NOT_STEERABLE saying "side chat"
    When the root delegates to "b"
    Then the call fails with LIVE_AGENT_LIMIT

  @UX05 @UX05.2
  Scenario: A grandchild in another project can chat while its parent rests, but has nobody to report to
    Given the trusted project "/work/app" allows "/work/lib"
    And the root has delegated to "lead" in "/work/lib"
    And "lead" has delegated to "x"
    And "lead > x" answers "Done."
    And "lead" answers "Reading."
    And "lead" answers "All done."
    When the user says "/continue" in the window of "lead > x"
    Then the window's refusal says "lead is not running"
    When the user says "Why so?" in the window of "lead > x"
    And "lead > x" answers "Because."
    Then "lead" has 1 report from "x"
    And the lock is free

  @UX06 @UX06.1 @UX06.2 @UX06.3 @real @process
  Scenario: Stopping kills the descendants' commands, tells the parent who did it, and leaves the agent askable
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead > x" runs "echo $$ > pid; sleep 600"
    And the process in "/work/app/pid" is running
    When the user writes "/agents stop lead"
    Then the process in "/work/app/pid" is gone
    And the root is given a report from "lead" saying "The user stopped it."
    And its outcome is aborted
    When the root has asked "lead" "Carry on."
    Then the conversation sent for "lead" says "Do the job.…Carry on."

  @UX06 @UX06.1 @UX06.2 @fake @real @extra
  Scenario: A grandchild is stopped alone, and its waiting parent hears of it
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" ended its turn
    When the user writes "/agents stop x"
    Then "lead" is given a report from "x" saying "The user stopped it."
    And the root has no report from "lead"

  @UX06 @UX06.1
  Scenario: Everything is stopped at once, and a name that two agents share must be given in full
    Given the root has delegated to "x"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "y"
    And the root has delegated to "other" as "lead"
    And "other" has delegated to "y"
    When the user writes "/agents stop y"
    Then what the user was told says "lead > y, other > y"
    When the user writes "/agents stop all"
    Then what the user was told says "Stopped 5 agents."
    And the lock is free
    And reports have cost the root 1 model call

  @UX06 @UX06.4 @real @tui
  Scenario: The stop key asks for a second press
    Given the root has delegated to "a"
    And the user opens the window of "a"
    When the user presses the key C-x
    Then the screen says "again to stop a"
    And "a" is calling its model
    When the user presses the key C-x
    Then the root is given a report from "a" saying "The user stopped it."

  @UX07 @UX07.1 @fake @real
  Scenario: @name steers a running child, and gives an idle one a task that reports
    Given the root has delegated to "unit tests"
    When the user writes "@unit tests skip the slow ones"
    And "unit tests" answers "Halfway."
    Then the conversation sent for "unit tests" says "Halfway.\nskip the slow ones"
    When "unit tests" answers "Done."
    And the root is given a report from "unit tests"
    And the user writes "@unit tests now the slow ones"
    And "unit tests" answers "Those too."
    Then the root is given a report from "unit tests" saying "Those too."
    And the conversation sent for the root does not say "@unit"

  @UX07 @UX07.2 @fake @real
  Scenario: Other text after an @ is Pi's
    Given the root has delegated to "test"
    When the user writes "@test.ts explain this file"
    Then the conversation sent for the root says "@test.ts explain this file"

  @UX07 @UX07.1
  Scenario: @name counts as writing, so its report is answered even after Esc
    Given the root has an idle agent "a"
    And the root is busy
    And the user presses Esc
    When the user writes "@a one more thing"
    And "a" answers "Here."
    Then the root is given a report from "a" saying "Here."

  @UX07 @UX07.1
  Scenario: A steer by @name counts as writing, so a report is answered even after Esc
    Given the root has delegated to "a"
    And the root is busy
    And the user presses Esc
    When the user writes "@a be brief"
    And "a" answers "Halfway."
    And "a" answers "Here."
    Then the root is given a report from "a" saying "Here."

  @UX07 @UX07.3 @real @tui
  Scenario: Names are completed, and a refused message returns to the editor
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" ended its turn
    When the user types "@le"
    Then the screen says "@lead…subagent"
    When the user presses the key Tab
    And the user writes "hurry up"
    Then the screen says "is waiting for its children…─\n@lead hurry up"

  @UX08 @UX08.1
  Scenario: A dialog waits for a quiet keyboard
    Given the user is at a terminal
    And the root has delegated to "a"
    And the user types "k"
    When "a" asks the user to confirm "Delete it?"
    And 0.9 seconds pass
    And the user types "k"
    And 0.9 seconds pass
    Then no dialog is open
    When 0.1 seconds pass
    Then the user is asked "Delete it?"

  @U10 @U10.2 @UX08 @UX08.1 @UX08.2 @real @tui
  Scenario: A dialog takes neither the editor's keys nor those of Pi's own menu
    Given the root has delegated to "a"
    And the user writes "/settings"
    And the screen says "Auto-compact"
    When "a" asks the user to confirm "Delete it?"
    Then the screen says "a[1] needs you"
    When the user types "<Esc>Meant for the root.<Enter>"
    Then the conversation sent for the root says "Meant for the root."
    And the screen says "[subagent: a] Delete it?"
    And "a" has made 1 model call

  @UX08 @UX08.1 @real @tui @extra
  Scenario: A dialog comes before the window, which then returns
    Given the root has delegated to "a"
    And the user opens the window of "a"
    When "a" asks the user to confirm "Delete it?"
    Then the screen says "[subagent: a] Delete it?"
    When the user presses the key Enter
    Then the screen says "a · general…got true"
    When the user writes "Thanks."
    Then the screen says "Steering: Thanks."

  @UX08 @UX08.3 @fake @real
  Scenario: A timeout is told to the user and named in the report
    Given the user sets ui_timeout_ms to 1
    And the root has delegated to "a"
    When "a" asks the user to confirm "Delete it?"
    And 0.001 seconds pass
    And "a" answers "Left it."
    Then what the user was told says "[subagent: a] No answer…counted as no: Delete it?"
    And the root is given a report from "a" saying 'did not answer "Delete it?" in time'
