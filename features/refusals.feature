Feature: Refusals say what to do next
  A model that is refused is told why, in words it can act on.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"

  @P04 @P04.4
  Scenario: A name that is taken
    Given the root has an idle agent "a"
    When the root delegates to "a"
    Then the call fails with SUBAGENT_NAME_EXISTS saying 'You already have a subagent named "a". Continue it with ask_subagent, or pick another name.'

  @P05 @P05.3
  Scenario: A name that is unknown
    When the root asks "c" "More."
    Then the call fails with SUBAGENT_NOT_FOUND saying 'You have no subagent named "c". Create it with subagent.'
    Given the root has an idle agent "a"
    And the root has delegated to "b"
    When the root asks "c" "More."
    Then the call fails with SUBAGENT_NOT_FOUND saying 'named "c". Use one of "a", "b", or create it with subagent.'

  @P05 @P05.3
  Scenario: Only the 20 newest names are suggested
    Given the root has 21 idle agents
    When the root asks "c" "More."
    Then the call fails with SUBAGENT_NOT_FOUND saying 'Use one of "agent-2", "agent-3", …"agent-21", or create it'

  @A12 @A12.2
  Scenario Outline: A limit on live agents, which those at rest do not count towards
    Given the user's subagent settings are {"<limit>": 2, "max_queued_tasks": 0}
    And the root has an idle agent "a"
    And the root has 2 running agents
    When the root delegates to "b"
    Then the call fails with LIVE_AGENT_LIMIT saying "<refusal>"

    Examples:
      | limit                  | refusal                                                                                           |
      | max_live_agents        | All 2 slots of the tree are in use (max_live_agents). Wait for a report, or do the work yourself. |
      | max_children_per_agent | You already have 2 live subagents (max_children_per_agent). Wait for a report                    |

  @L02 @L02.1
  Scenario: A busy agent's refusal says what it does, and offers a steer only while it works
    Given input is paused
    And the root delegates to "lead" as "lead"
    When the root asks "lead" "More."
    Then the call fails with SUBAGENT_BUSY saying '"lead" is working. Wait for its report, or steer it with isSteer: true.'
    When input resumes
    And the root asks "lead" "More."
    Then the call fails with SUBAGENT_BUSY saying '"lead" is working (thinking). Wait for its report, or steer it'
    When "lead" has delegated to "x"
    And "lead" ends its turn
    And the root asks "lead" "More."
    Then the call fails with SUBAGENT_BUSY saying '"lead" is waiting for its children. Wait for its report.'

  @D04 @D04.4
  Scenario: A steer that was not queued
    Given the root has delegated to "a"
    When the root steers "a" with "[consume] Left."
    Then the call fails with STEER_NOT_QUEUED saying 'consumed the steer. "a" carries on with its task; reword the steer or wait for its report.'

  @S08 @S08.3
  Scenario: A call that was cancelled
    Given opening is paused
    And the root delegates to "a"
    When the user presses Esc
    Then the call fails with ABORTED saying "The call was cancelled. Call again if it is still needed."

  @S10 @S10.1
  Scenario: A session that is closing
    Given the root has an idle agent "a"
    And the root has delegated to "b"
    And closing is paused
    And the user starts to quit
    When the user says "Why?" in the window of "a"
    Then the window's refusal says "The session is closing. Resume it to continue."

  @UX05 @UX05.3
  Scenario: A report that nobody would read
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "sub" as "lead"
    And "lead > sub" has delegated to "x"
    And the user writes "/agents stop sub"
    When the user says "/continue" in the window of "lead > sub > x"
    Then the window's refusal says "lead > sub is not running, so nobody would read the report. Chat privately, or continue lead > sub."

  @F04 @F04.1
  Scenario: A start that failed, whose name is free again while a sibling still works
    Given the root has delegated to "b"
    And opening fails with "An extension threw"
    When the root delegates to "a"
    Then the call fails with SUBAGENT_START_FAILED saying "An extension threw. Fix the cause, then try again."
    When the root delegates to "a"
    Then the call succeeds

  @UX05 @UX05.2
  Scenario: An agent that is in a side chat
    Given the root has an idle agent "a"
    And the user says "Why?" in the window of "a"
    When the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying '"a" is in a side chat with the user, which sends you no report. Ask it again later.'
