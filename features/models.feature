Feature: A child runs on a model that the user can call
  Role files are shared, and name models that their reader may have no key for.

  @MOD01 @MOD01.1 @real
  Scenario: A pattern is matched among callable models, with the parent's provider first
    Given the user has the extension "providers.ts":
      """
      const model = (id) => ({ id, name: id, input: ["text"], reasoning: true, contextWindow: 99000, maxTokens: 999, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } });
      const provider = (apiKey, ...ids) => ({ baseUrl: `${process.env.SCRIPTED_URL}/v1`, api: "openai-completions", apiKey, models: ids.map(model) });
      export default (pi) => {
        pi.registerProvider("acme", provider("acme-key", "small", "smaller", "twin", "my-sonnet"));
        pi.registerProvider("zeta", provider("zeta-key", "twin"));
      };
      """
    And the user sets toolset to "full"
    When the root delegates "Go." to "a" with model "smal"
    Then "a" sends the key "scripted-key"
    When the root delegates "Go." to "b" with model "acme/small"
    Then "b" sends the key "acme-key"
    When the root delegates "Go." to "c" with model "sonnet:low"
    Then "c" uses the model "my-sonnet" with thinking low
    When the root delegates "Go." to "d" with model "twin"
    Then the call fails with MODEL_UNAVAILABLE saying "names several models. Use one of these…acme/twin (…), zeta/twin ("
    When the root delegates "Go." to "d" with model "gpt-5"
    Then the call fails with MODEL_UNAVAILABLE saying "matches no model that the user can call. Use one of these…: scripted/large"
    When the root delegates "Go." to "d" with model "keyless/locked"
    Then the call fails with MODEL_AUTH_UNAVAILABLE saying "/login keyless"

  @MOD01 @MOD01.2 @real
  Scenario: With no such model, a role's sonnet, opus, haiku and fable mean the parent's, and the result says so
    Given the user has the role "reviewer" with "model: sonnet"
    And the user sets role_models.general to "Opus:high", role_models.explore to "haiku" and role_models.review to "fable"
    When the root delegates to "a" as "reviewer"
    Then the result says 'The user has no "sonnet" model, so it uses yours, scripted/large.'
    And "a" uses the model "large" with thinking medium
    When the root has delegated to "b"
    And the root has delegated to "c" as "explore"
    And the root has delegated to "d" as "review"
    Then "b" uses the model "large" with thinking high
    And "c" uses the model "large" with thinking medium
    And "d" uses the model "large" with thinking medium

  @MOD01 @MOD01.3 @real
  Scenario: The order is the argument, the role's entry in role_models, the role's file, and the entry for any role
    Given the scripted provider offers "large", "called", "mapped", "filed" and "starred"
    And the user's subagent settings are {"toolset": "full", "role_models": {"Scout": "mapped", "*": "starred"}}
    And the user has the role "scout" with "model: filed"
    And the user has the role "critic" with "model: filed"
    When the root makes these calls in one turn:
      | subagent | {"name": "a", "prompt": "Go.", "agent_type": "scout", "model": "called"} |
      | subagent | {"name": "b", "prompt": "Go.", "agent_type": "scout"}                    |
      | subagent | {"name": "c", "prompt": "Go.", "agent_type": "critic"}                   |
      | subagent | {"name": "d", "prompt": "Go."}                                           |
    Then "a" uses the model "called" with thinking off
    And "b" uses the model "mapped" with thinking off
    And "c" uses the model "filed" with thinking off
    And "d" uses the model "starred" with thinking off

  @MOD01 @MOD01.3
  Scenario: A role_models that is no map is refused with an example
    Given the user sets role_models to a list of "haiku"
    When the root delegates to "a"
    Then the call fails with INVALID_CONFIG saying "must map role ids to models"

  @MOD01 @MOD01.3
  Scenario Outline: A new agent's model comes from <source>
    Given the user's subagent settings are {"toolset": "full", "role_models": {" Scout ": " mapped ", "heir": " Inherit ", "*": "starred"}}
    And the user has the role "scout" with "model: filed"
    And the user has the role "heir" with "model: filed"
    And the user has the role "critic" with "model: filed"
    When the root calls subagent with {"name": "a", "prompt": "Go.", "agent_type": "<role>", "model": <argument>}
    Then "a" uses the model "<model>" with thinking medium

    Examples:
      | source                                       | role    | argument | model   |
      | the argument first                           | scout   | "called" | called  |
      | its role's entry, however that is written    | scout   | null     | mapped  |
      | its parent, if its role's entry says inherit | heir    | null     | large   |
      | its role's file, if the role has no entry    | critic  | null     | filed   |
      | the entry for any role last                  | general | null     | starred |

  Rule: A task that must queue has its models checked at the call

    @FAN01 @FAN01.1 @MOD01 @MOD01.1
    Scenario Outline: <what> that the user cannot call is refused at once
      Given the user sets toolset to "full" and max_live_agents to 1
      And the user has the role "r" with "<keys>"
      And the root has delegated to "a"
      When the root delegates to "b" as "r"
      Then the call fails with MODEL_UNAVAILABLE saying "gigantic"
      And the file of the root holds the children "a"

      Examples:
        | what       | keys                       |
        | A model    | model: gigantic            |
        | A fallback | fallbackModels: [gigantic] |

  Rule: An agent's model can be changed

    Background:
      Given the user sets toolset to "full" and max_live_agents to 1
      And the root has delegated to "a"

    @FAN06 @FAN06.4
    Scenario: A steer changes it from the next request on
      When the root steers "a" with "Be quick." and model "small"
      And "a" answers "Halfway."
      Then "a" uses the model "small" with thinking medium

    @FAN06 @FAN06.4 @UX05 @UX05.2
    Scenario: A steer that a side chat refuses changes nothing
      Given "a" answers "Done."
      And the user says "Why?" in the window of "a"
      When the root steers "a" with "Be quick." and model "small"
      Then the call fails with SUBAGENT_NOT_STEERABLE saying "side chat"
      When "a" calls work
      Then "a" uses the model "large" with thinking medium

    @FAN06 @FAN06.5
    Scenario: The user changes that of an agent at work from its next request on
      When the user says "/model small" in the window of "a"
      And "a" calls work
      Then "a" uses the model "small" with thinking medium

    @FAN06 @FAN06.5
    Scenario: An agent at rest starts its next task with the model that it was moved to
      Given "a" answers "Done."
      When the user says "/model small" in the window of "a"
      And the root has asked "a" "Again."
      Then "a" uses the model "small" with thinking medium

    @FAN06 @FAN06.5
    Scenario: A queued task starts with the model that it was moved to
      Given the root delegates to "b"
      When the user says "/model small" in the window of "b"
      And "a" answers "Done."
      Then "b" uses the model "small" with thinking medium

    @FAN06 @FAN06.5
    Scenario: A model that the user cannot call is refused, and the agent keeps its own
      Given "a" answers "Done."
      When the user says "/model gigantic" in the window of "a"
      Then the window's refusal says "matches no model"
      When the root has asked "a" "Again."
      Then "a" uses the model "large" with thinking medium

    @FAN06 @FAN06.5
    Scenario: An agent that is closing cannot take one
      Given closing is paused
      And "a" answers "Done."
      When the user says "/model small" in the window of "a"
      Then the window's refusal says '"a" is closing. Try again shortly.'
