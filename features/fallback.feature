Feature: Another model

  Background:
    Given the user sets toolset to "full"
    And the user has the role "sturdy" with "fallbackModels: [small, plain]"

  @FAN06 @FAN06.1 @FAN06.2 @real @process @changes-prompt @main
  Scenario: A task goes on with the next model, and the next task tries the first again
    Pi names the new model in the system prompt only from its second request on.

    Given the root has delegated to "a" as "sturdy"
    And "a" runs "echo Ran >> log"
    When the provider of "a" fails with status 429 and "Rate limit reached"
    And "a" runs "true"
    Then "a" uses the model "small" with thinking medium
    When the provider of "a" fails with status 529 and "Overloaded"
    And "a" answers "Done."
    Then the root is given a report from "a" saying "Done.…scripted/large failed (…Rate limit reached…went on with scripted/small…went on with scripted/plain"
    And its outcome is completed
    And the file "/work/app/log" says "Ran" once
    When the root has asked "a" "Again."
    Then "a" uses the model "large" with thinking medium

  @FAN06 @FAN06.1 @real @extra
  Scenario: Pi's own retries come first, and the setting serves a role that names none
    Given the user's subagent settings are fallback_models listing "scripted/small"
    And Pi's settings include retry.enabled true, retry.maxRetries 1, retry.baseDelayMs 1 and retry.provider.maxRetries 0
    And the root has delegated to "a"
    And the provider of "a" fails with status 529 and "Overloaded"
    When the provider of "a" fails with status 529 and "Overloaded"
    And "a" answers "Done."
    Then "a" uses the model "small" with thinking medium
    And "a" has made 3 model calls
    And the root uses the model "large" with thinking medium

  @FAN06 @FAN06.1 @real @extra
  Scenario: A fallback that matches no model is refused at the call
    Given the user has the role "wrong" with "fallbackModels: [gigantic]"
    When the root delegates to "a" as "wrong"
    Then the call fails with MODEL_UNAVAILABLE saying "gigantic"
    And the store holds 0 histories

  @FAN06 @FAN06.3 @fake @real
  Scenario: A failure says whether trying again is likely to help
    Given the root has 2 running agents
    When the provider of "agent-1" fails with status 502 and "Bad gateway"
    Then the root is given a report from "agent-1" saying "trying again is likely to help"
    When the provider of "agent-2" fails with status 401 and "Invalid key"
    Then the root is given a report from "agent-2" saying "Trying again is unlikely to help"

  @FAN06 @FAN06.4 @real @process
  Scenario: An ask moves an agent to another model for good, and so does a steer
    Given the root has an idle agent "a"
    When the root calls ask_subagent with name "a", prompt "Again." and model "gigantic"
    Then the call fails with MODEL_UNAVAILABLE
    When the root calls ask_subagent with name "a", prompt "Again." and model "small"
    And "a" answers "Done."
    And the root is given a report from "a"
    And the root has asked "a" "Once more."
    Then "a" uses the model "small" with thinking medium
    When the root steers "a" with "Think harder." and model "large:high"
    And the call succeeds
    And "a" runs "true"
    Then the conversation sent for "a" says "Think harder."
    And "a" uses the model "large" with thinking high

  @FAN06 @FAN06.4
  Scenario: An ask chooses the model for its task, and a steer changes it from the next call
    Given the root has an idle agent "a"
    When the root calls ask_subagent with name "a", prompt "Again." and model "small"
    Then "a" uses the model "small" with thinking medium
    When the root steers "a" with "Think harder." and model "large"
    And "a" runs "true"
    Then "a" uses the model "large" with thinking medium

  Rule: A task that was queued changes its model like any other

    Background:
      Given the user sets max_live_agents to 1
      And the root has delegated to "first"
      And the root delegates "Go." to "a" with model "small" and thinking "low"

    @FAN06 @FAN06.4
    Scenario: A change in the queue keeps the thinking level
      When the root steers "a" with "Be quick." and model "large"
      And "first" answers "Done."
      Then "a" uses the model "large" with thinking low

    @FAN06 @FAN06.4
    Scenario: A change after its start outlives a crash
      Given "first" answers "Done."
      And the root steers "a" with "Be quick." and model "large"
      And the call succeeds
      When Pi is killed
      And the user resumes the session
      And the user writes "/agents continue"
      Then "a" uses the model "large" with thinking low
