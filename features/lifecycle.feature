Feature: A task from its start to its end
  Whatever cuts a task short, its caller and its history are told the real reason.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"

  @S08 @S08.3
  Scenario Outline: A start that is cancelled says by whom
    Given opening is paused
    And the root delegates to "a"
    When the user <acts>
    Then the call fails with <code> saying "<words>"
    And the store holds 0 histories

    Examples:
      | acts                    | code         | words                                                      |
      | writes "/agents stop a" | ABORTED      | The user stopped it. Do not restart this work              |
      | presses Esc             | ABORTED      | The call was cancelled. Call again if it is still needed.  |
      | writes "/reload"        | ROOT_CLOSING | The session is closing. Resume it to continue.             |

  @CT01 @CT01.1
  Scenario: A parent that stops an agent as it opens is told that it did
    Given the user's subagent settings are {"toolset": "full"}
    And opening is paused
    When the root makes these calls in one turn:
      | subagent      | {"name": "a", "prompt": "Go."} |
      | stop_subagent | {"name": "a"}                  |
    Then the calls end with ABORTED, success
    And the conversation sent for the root says "ABORTED: You stopped it."

  @END09 @END09.2 @REL05 @REL05.1
  Scenario: A lost lock is named to the task that was opening, and in the report of the one that ran
    Given the root has an idle agent "opening"
    And the root has delegated to "running"
    And opening is paused
    And the user says "Why so?" in the window of "opening"
    When "/home/user/.pi/agent/subagents/locks" is deleted
    And the root delegates to "b"
    Then the call fails with STORE_ERROR
    And the window's refusal says "was deleted while in use"
    And a report from "running" is recorded and shown in the root's conversation
    And the report says "This window lost the lock. …was deleted while in use"
    And its outcome is aborted

  @ISO02 @ISO02.1 @ISO02.3
  Scenario: A crash is a failed report, and the agent can be asked again
    Given the root has delegated to "a"
    When "a" answers "[crash]"
    Then the root is given a report from "a" saying "Its process was killed by SIGKILL"
    And its outcome is failed
    And the root has asked "a" "Again."

  @F04 @F04.1
  Scenario: A crash before the task is accepted is a failed start
    When the root delegates to "[crash]"
    Then the call fails with SUBAGENT_START_FAILED saying "Its process was killed by SIGKILL. Fix the cause"
    And the store holds 0 histories

  @END01 @END01.1
  Scenario: The history says why a task was cut short
    Given the user's subagent settings are {"toolset": "full"}
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When the provider of "lead" fails with "Out of credit"
    Then the history of "lead > x" says "Its parent ended first."
    And the history of "lead" does not say "subagent-report"
    When the root calls subagent with {"name": "awaited", "prompt": "Go.", "wait": true}
    And the user presses Esc
    Then the call fails with ABORTED
    And the history of "awaited" says "The call that started it was cancelled."
    When the root has delegated to "last"
    And the user quits
    Then the history of "last" says "The session closed."
    And the root has no report from "last"

  @END02 @END02.1
  Scenario: A task that never reported is named by the start of its first line
    Given the root delegates "\n  Map the API.\nThen test it." to "a"
    And the root delegates "{200 × x}yz" to "b"
    And the user quits
    When the user resumes the session
    And the user writes "Where were we?"
    Then the conversation sent for the root says '"a": its task "Map the API." was…"b": its task "{200 × x}" was'

  @END01 @END01.1
  Scenario: A report gives the time that its own task took, and has no notes unless something happened
    Given the root has an idle agent "a"
    And 5 seconds pass
    And the root has asked "a" "Again."
    And "a" asks the user to confirm "Delete it?"
    And the user confirms
    When 2 seconds pass
    And "a" answers "Done."
    Then the root is given a report from "a"
    And the report's details include {"elapsedMs": 2000, "task": 2, "notes": []}

  @H01 @H01.3
  Scenario: A fallback to another model is noted in the report
    Given the user has the role "old" with "model: retired"
    And the root has an idle agent "a" as "old"
    When the root has asked "a" "Again."
    And "a" answers "Done."
    Then the root is given a report from "a" saying "Note: Model fallback: Could not restore model scripted/retired."

  @RF01 @RF01.6
  Scenario Outline: Of the role's time limit and the call's, the shorter holds
    Given the user's subagent settings are {"toolset": "full"}
    And the user has the role "hasty" with "timeoutMs: <role>"
    And the root calls subagent with {"name": "a", "prompt": "Go.", "agent_type": "hasty", "timeout_ms": <call>}
    When 1 second passes
    Then the root is given a report from "a" saying "It reached its time limit of 1000 ms."

    Examples:
      | role | call |
      | 1000 | 5000 |
      | 5000 | 1000 |

  @UX08 @UX08.2
  Scenario: An agent needs the user only while its dialog is open
    Given the root has delegated to "a"
    When "a" asks the user to confirm "Delete it?"
    Then the widget says "a[1] needs you"
    When the user confirms
    Then the widget says "a[2] thinking"

  @H02 @H02.4
  Scenario: A side chat is refused below an agent that may no longer delegate
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the user's subagent settings are {"max_depth": 1}
    And the user resumes the session
    When the user says "Why so?" in the window of "lead > x"
    Then the window's refusal says "Agents nest at most 1 deep (max_depth)."
