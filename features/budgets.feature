Feature: Cost caps
  Each reply of a model costs one cent here.

  Background:
    Given the user sets toolset to "full"
    And the user has the role "lead" with "allowSubagents: true"

  @FAN05 @FAN05.1 @FAN05.2 @fake @real @process @main
  Scenario: At its cap an agent gets one last call, in which no tool runs
    Given the root delegates "Go." to "a" with max_cost 0.02
    And "a" runs "true"
    And the conversation sent for "a" does not say "last reply"
    When "a" runs "true"
    Then the conversation sent for "a" says "This is your last reply, and no tool will run"
    When "a" says "Half done." and writes "x" to the file "late.txt"
    Then the root is given a report from "a" saying "cost cap of $0.02…Half done."
    And the report's details include outcome "incomplete" and evidence.filesChanged listing nothing
    And "/work/app/late.txt" does not exist
    And "a" has made 3 model calls

  @FAN05 @FAN05.1
  Scenario Outline: The lowest of the call's, the role's and the setting's cap holds
    Given the user's subagent settings are {"toolset": "full", "max_task_cost": <setting>}
    And the user has the role "r" with "maxCost: <role>"
    And the root calls subagent with {"name": "a", "prompt": "Go.", "agent_type": "r", "max_cost": <call>}
    And "a" runs "true"
    When "a" answers "Half done."
    Then the root is given a report from "a" saying "cost cap of $0.01"

    Examples:
      | call | role | setting |
      | 0.01 | 1    | 1       |
      | 1    | 0.01 | 1       |
      | 1    | 1    | 0.01    |

  @FAN05 @FAN05.1 @fake @real @extra
  Scenario: A cap covers the agent's descendants, whose last words reach its own last call
    Given the root delegates "Go." to "lead" as "lead" with max_cost 0.03
    And "lead" has delegated to "x"
    And "lead" ended its turn
    And "lead > x" runs "true"
    When "lead > x" answers "I got to line 9."
    Then the conversation sent for "lead" says "I got to line 9.…This is your last reply"
    When "lead" answers "We got to line 9."
    Then the root is given a report from "lead" saying "cost cap of $0.03…We got to line 9."

  @FAN05 @FAN05.1
  Scenario: An answer that reaches the cap is complete, and the next task has a cap of its own
    Given the user sets max_task_cost to 0.01
    And the root has an idle agent "a"
    And its outcome is completed
    When the root has asked "a" "Again."
    Then the conversation sent for "a" does not say "last reply"

  @FAN05 @FAN05.1
  Scenario: A continued task goes on from what it had spent
    Given the root delegates "Go." to "a" with max_cost 0.02
    And "a" runs "true"
    And Pi is killed
    And the user resumes the session
    And the user writes "/agents continue"
    When "a" runs "true"
    Then the conversation sent for "a" says "This is your last reply"

  @FAN05 @FAN05.3 @fake @real
  Scenario: The session's cap stops every agent, then refuses, after a restart and a removal too
    Given the user sets max_session_cost to 0.02 and max_live_agents to 1
    And the root has an idle agent "a"
    And the root has delegated to "b"
    And the root delegates to "queued"
    And "b" runs "true"
    When "b" answers "Half done."
    Then the root is given a report from "b" saying "max_session_cost"
    And the root is given a report from "queued" saying "It was not started"
    When the root stops and removes "b"
    And the call succeeds
    And the user quits and resumes the session
    And the root asks "a" "Again."
    Then the call fails with COST_LIMIT saying "max_session_cost"

  @FAN05 @FAN05.3
  Scenario: A history that is lost gives the session's cap no money back
    Given the user's subagent settings are max_session_cost 0.01
    And the root has an idle agent "a"
    When the history of "a" is deleted
    And the root delegates "Go." to "b"
    Then the call fails with COST_LIMIT saying "max_session_cost"

  @FAN05 @FAN05.4 @fake @real
  Scenario: An agent is told which turn is its last
    Given the user has the role "brief" with "maxTurns: 2"
    And the root has delegated to "a" as "brief"
    And the conversation sent for "a" does not say "last turn"
    When "a" runs "true"
    Then the conversation sent for "a" says "This is your last turn"

  @FAN05 @FAN05.5 @fake @real
  Scenario: A cap on a model with no price gets a warning
    Given the scripted provider offers "large" and "free"
    When the root delegates "Go." to "a" with model "free" and max_cost 1
    Then the result says "Pi knows no price for scripted/free"
    When the root delegates "Go." to "b" with max_cost 1
    Then the result does not say "no price"

  @FAN05 @FAN05.6 @fake @real @process
  Scenario: Pi's totals follow an agent that is still at work, and count nothing twice
    Given the root has delegated to "a"
    And "a" runs "true"
    When "a" runs "true"
    Then the children add 2 cents to Pi's totals, if this Pi can record that
    When "a" answers "Done."
    And the root is given a report from "a"
    And the user quits
    And the user resumes the session
    Then the children add 3 cents to Pi's totals, if this Pi can record that

  @FAN05 @FAN05.7
  Scenario Outline: A cap must be a positive number
    When the root calls subagent with {"name": "a", "prompt": "Go.", "max_cost": <cap>}
    Then the call fails with INVALID_ARGUMENT saying '"max_cost" must be'

    Examples:
      | cap    |
      | 0      |
      | -1     |
      | "lots" |
      | true   |

  @FAN05 @FAN05.5
  Scenario Outline: A model with no price gets a warning only if some cap covers it
    Given the user's subagent settings are <settings>
    And the user has the role "local" with "model: free"
    And the root has delegated to "a" as "local"
    When "a" answers "Done."
    Then the root is given a report from "a"
    And the report's details include {"notes": <notes>}

    Examples:
      | settings                | notes                                                                                              |
      | {}                      | []                                                                                                 |
      | {"max_session_cost": 5} | ["Pi knows no price for scripted/free, so no cost cap can stop it. Use a time or turn limit."] |

  @FAN05 @FAN05.3
  Scenario: A refusal at the cap says what to do
    Given the user's subagent settings are max_session_cost 0.01
    And the root has an idle agent "a"
    When the root delegates to "b"
    Then the call fails with COST_LIMIT saying "has been reached. Do the work yourself, or ask the user to raise it."

  Rule: A lead that reaches its cap in mid-run waits for its children's last words

    Background:
      Given the root delegates "Go." to "lead" as "lead" with max_cost 0.02
      And "lead" has delegated to "x"
      And "lead" runs "true"

    @FAN05 @FAN05.2
    Scenario: At a cap, a lead's own last call has its children's reports
      Then "lead" is not calling its model
      When "lead > x" answers "I got to line 9."
      Then the conversation sent for "lead" says "I got to line 9.…This is your last reply"
      And a line of the history of "lead" matches 'This is your last reply.*"display":true'

    @CT01 @CT01.1
    Scenario: A lead that waits for its children's last calls can be stopped
      When the root stops "lead"
      Then the result says '"lead" has stopped.'
      And "lead > x" is not calling its model
