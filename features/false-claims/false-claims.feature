@false
Feature: False claims
  This file tests the steps, and is no part of the specification. Every Then in it is false, and a scenario passes only
  if each of them fails. The first Then after an action is the one that could lose a race.

  @fake @real
  Scenario: What an answer sets going
    Given the root has delegated to "a"
    When "a" answers "Done."
    Then the root has no report from "a"
    And the root has 2 reports from "a"
    And reports have cost the root 0 model calls
    And the conversation sent for the root does not say "Done."
    And the root is given a report from "a" saying "Failed."
    And its outcome is failed
    And the report's details include result "Other"
    And the report has under 10 characters
    And the root is given a report from "a"
    And a report from "a" is recorded and shown in the root's conversation
    And the lock is held
    And the detached Pi is running
    And the store has "a" as running
    And "a" is calling its model
    And the provider is serving 1 request
    And the provider has refused 1 request
    And the root has 1 report from each of its 2 agents
    And "a" has made 2 model calls
    And "a" has always been sent the same system prompt and tools

  @fake
  Scenario: What a schema lets through
    Given the user sets toolset to "full"
    Then each sample schema is shown whole to an agent, whose wrong value is reported

  @fake @real
  Scenario: What a call sets going
    When the root delegates to "a"
    Then "a" is not calling its model
    And "a" has made 0 model calls
    And the call has not returned
    And the call fails with ABORTED
    And the calls end with ABORTED
    And the lock is free
    And the widget is empty
    And "/home/user/.pi/agent/subagents" does not exist
    And "/work/nothing" exists
    And "/home/user/.pi/agent/subagents" has the mode 777
    And the store holds 0 histories
    And the store holds 2 parent files
    And the file of the root holds the children nothing
    And the only files under "/home/user/.pi/agent/subagents" are nothing
    And no file under "/home/user/.pi/agent/subagents" contains "Do the job."
    And the history of "a" is a valid private session in "/work/other"
    And the stored record of "a" has only state
    And "a" uses the model "small" with thinking medium
    And "a" sends the key "another"
    And the tools of "a" include subagent
    And the tools of the root exclude subagent
    And the tools of the root are exactly subagent
    And subagent takes name and requires name
    And the tool calls sent for the root are read, each directly followed by its result
    And the result says "Never"
    And the result says "a" once
    And a line of the result matches "^submitted"
    And the result says:
      | submitted |
      | Never     |
    And the result is:
      """
      Task submitted
      """
    And the result's details are:
      """
      {"ok": true}
      """
    And something has reached opening
    And Pi has ended

  @fake @real
  Scenario: A name that no agent has
    Given the root has delegated to "typo"
    Then "tpyo" is not calling its model
    And "tpyo" has made 0 model calls
    And the root has no report from "tpyo"
    And "tpyo" has no report from "typo"
    And "typo > x" is not calling its model
    And the tools of "tpyo" exclude subagent
    And the conversation sent for "tpyo" does not say "Anything"
    And the history of "tpyo" does not say "Anything"
    And the store has "tpyo" as idle
    And the stored record of "tpyo" includes state absent
    And the file of "tpyo" holds the children nothing

  @fake @real
  Scenario: A report that goes up two levels
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" ends its turn
    When "lead > x" answers "Done."
    Then "lead" is not calling its model
    And "lead" has no report from "x"
    And the stored roles of "lead" and "lead > x" have the same keys
    When "lead" answers "Done too."
    Then the root has no report from "lead"

  @fake @real
  Scenario: A report that waits a moment for a sibling
    Given the probe extension is installed
    And the root has 2 running agents
    And closing is paused for "agent-2"
    When these agents answer at the same moment: "agent-1", "agent-2"
    And 0.1 seconds pass
    Then the root has no report from "agent-1"

  @fake @real
  Scenario: A dialog and a notice
    Given the probe extension is installed
    And the root has delegated to "a"
    When "a" asks the user to confirm "Sure?"
    Then no dialog is open
    And the user has been shown 0 dialogs
    And the user is asked "Certain?"
    And the dialog includes method "select"
    When the user confirms
    And "a" calls ui with method "notify" and args listing "Halfway"
    Then what the user was told is empty

  @fake @real
  Scenario: A refusal, and what is left on disk
    Given the root has an idle agent "a"
    And the file of the root is saved unchanged
    And the store's files are noted
    When the root asks "a" "Again."
    Then the store's files are as they were
    And that file is left as it was
    And the children add 9 cents to Pi's totals, if this Pi can record that
    When the root delegates to "a"
    Then the call succeeds
    And the call fails with SUBAGENT_NAME_EXISTS saying "Never"
    And the error names that file, which is left as it was
    When the file of the root is given a later format
    Then the parent files are laid out as the format says
    When the user quits
    Then Pi has not ended

  Scenario: What only the fakes can see
    Given the trusted project "/work/app" allows "/work/b"
    And the root has delegated to "a"
    When the root steers "a" with "Left."
    Then no steer has reached the SDK
    And "a" has had 1 session on one history, and holds 0 now
    And "tpyo" has had 0 sessions on one history, and holds 0 now
    And "a" has had its shutdown 1 time
    And nothing under "/work/app" has been read
    And nothing under "/work/tpyo" has been read
    And other extensions have heard:
      | subagents:finished | {} |

  @real
  Scenario: Processes, Git and Pi's own lists
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user has the role "writer" with "isolation: both"
    And Pi's memory is watched
    And Pi starts
    And Pi's listeners and timers are counted
    And the root has delegated to "a"
    When "a" runs "echo $PPID > agent.pid; echo $$ > pid; sleep 600"
    Then "/work/app/pid" does not exist
    And at least 90% of the first request of "a" is its parent's last
    And "a" is sent the signed thinking of 1 reply
    And the process in "/work/app/pid" is gone
    And the process in "/work/app/agent.pid" is not the root's
    And the checkout is as it was committed
    And Pi holds none of the 1 sessions, and no more listeners or timers
    And Pi lists 2 sessions, and 1 when the private directory is named
    And Pi exits with status 0
    And the first window's request has at most 9000 characters more than the second's
    And the installed package has its dependencies and none of its dev dependencies
    When the user writes "/agents stop a"
    Then the process in "/work/app/pid" is running
    When the root delegates to "b" as "writer"
    Then "b" is not calling its model
    And Git has 0 of our branches and 0 worktrees
    When "b" answers "Done."
    Then the root has no report from "b"

  @real
  Scenario: An id that a child gives away
    Given the root has delegated to "a"
    And the root has delegated to "b"
    When the root runs "head -qn 1 /home/user/.pi/agent/subagents/histories/*"
    Then no result or report shows a session id outside a file path

  @real @tui
  Scenario: The screen
    Given the root has delegated to "a"
    When "a" answers "Done."
    Then the screen does not say "a completed"
    And the screen says "a failed"
