@real
Feature: What each role key does
  Every key shows in the child's actual requests, and stays with the agent.

  @RF01 @RF01.1
  Scenario Outline: model and thinking
    Given the user has the role "cheap" with "<keys>"
    When the root has delegated to "a" as "cheap"
    Then "a" uses the model "<model>" with thinking <thinking>

    Examples:
      | keys                                     | model | thinking |
      | model: scripted/small\nthinking: minimal | small | minimal  |
      | model: scripted/sma:high                 | small | high     |
      | model: inherit                           | large | medium   |

  @RF01 @RF01.8
  Scenario: description and name
    Given the user has the role "critic" with "name: Reviewer\ndescription: Finds faults"
    When the user writes "Hello."
    Then the description of subagent for the root says "- critic: Finds faults"
    And what the user was told says 'critic.md: its name "Reviewer" is not used'

  @RF01 @RF01.1
  Scenario: A model that matches nothing is an error
    Given the user has the role "cheap" with "model: scripted/tiny-9000"
    When the root delegates to "a" as "cheap"
    Then the call fails with MODEL_UNAVAILABLE saying "scripted/tiny-9000…scripted/small"

  @RF01 @RF01.3
  Scenario: extensions chooses what loads, and the root's -e loads regardless
    Given an extension at "/home/user/.pi/agent/extensions/usual.ts" with the tool usual
    And an extension at "/home/user/.pi/agent/agents/kit/chosen.ts" with the tool chosen
    And an extension at "/work/gate.ts" with the tool gate
    And Pi is started with "-e /work/gate.ts"
    And the user has the role "bare" with "extensions: []"
    And the user has the role "picky" with "extensions: ./kit/chosen.ts"
    When the root has delegated to "a" as "bare"
    And the root has delegated to "b" as "picky"
    And the root has delegated to "c"
    Then the tools of "a" are exactly read, bash, edit, write, gate
    And the tools of "b" are exactly read, bash, edit, write, gate, chosen
    And the tools of "c" are exactly read, bash, edit, write, gate, usual

  @RF01 @RF01.4
  Scenario: contextFiles and systemPromptMode, on an ask too
    Given the file "/work/app/AGENTS.md" holds "House rules."
    And the user has the role "lean" with "contextFiles: false\nsystemPromptMode: replace"
    And the root has an idle agent "a" as "lean"
    And "/home/user/.pi/agent/agents/lean.md" is deleted
    When the root has asked "a" "Again."
    Then the system prompt of "a" says 'You are the lean.…You are the subagent "a"'
    And the system prompt of "a" does not say "coding assistant"
    And the system prompt of "a" does not say "House rules."
    And the system prompt of the root says "House rules."

  @RF01 @RF01.5 @fake
  Scenario: maxTurns ends a task that would go on, with the work so far
    Given the probe extension is installed
    And the user has the role "brief" with "maxTurns: 2"
    And the root has delegated to "a" as "brief"
    When "a" calls work with {}
    And "a" replies {"text": "Halfway.", "calls": [{"name": "work", "args": {}}]}
    Then the root is given a report from "a" saying "limit of 2 turns…Halfway."
    And its outcome is incomplete
    And "a" has made 2 model calls
    When the root has asked "a" "Finish."
    And "a" calls work with {}
    And "a" answers "Finished on the last turn."
    Then the root is given a report from "a"
    And its outcome is completed

  @RF01 @RF01.6
  Scenario: timeoutMs ends a task that hangs
    Given the user has the role "hasty" with "timeoutMs: 50"
    When the root delegates to "a" as "hasty"
    Then the root is given a report from "a" saying "time limit of 50 ms"
    And its outcome is incomplete

  @RF01 @RF01.7 @RF05 @RF05.1 @RF05.2 @fake
  Scenario: allowSubagents nests in one directory under the limits, or makes any child a leaf
    Given the user's subagent settings are {"max_depth": 2, "max_live_agents": 3}
    And the trusted project "/work/app" allows "/work/b"
    And the user has the role "lead" with "allowSubagents: true"
    And the user has the role "leaf" with "allowSubagents: false"
    When the root has delegated to "a" as "lead"
    And "a" has delegated to "b" as "lead"
    And the root has delegated to "c" as "leaf" in "/work/b"
    Then the tools of "a > b" exclude subagent
    And the tools of "c" exclude subagent
    When "a" delegates to "d"
    Then the call fails with LIVE_AGENT_LIMIT
