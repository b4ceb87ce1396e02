@real @WIRE03
Feature: A fork reuses its parent's prompt cache
  With its parent's model and directory, and the general role, a fork is sent under its parent's prompt and tools. The
  scripted provider refuses signed thinking under any other prefix than it was made under.

  Background:
    Given the user sets toolset to "full"
    And the file "/work/app/note.txt" holds "The password is swordfish."

  @WIRE03.3 @WIRE03.4 @extra
  Scenario Outline: A fork's first request extends its parent's last, and its limits hold, on <api>
    Given the scripted provider speaks <api>
    And the root calls read with path "note.txt"
    When the root delegates "Go." to "a" with context "fork" and tools listing "read"
    Then at least 90% of the first request of "a" is its parent's last
    And the conversation sent for "a" says "swordfish…You are a subagent…you cannot call them:…bash…subagent…Go."
    When "a" runs "echo ran"
    Then the result says "Tool bash not found"
    When "a" delegates "Go." to "b"
    Then the result says "Tool subagent not found"

    Examples:
      | api                    | signed |
      | openai-completions     | 5      |
      | openai-responses       | 5      |
      | openai-codex-responses | 5      |
      | anthropic-messages     | 5      |
      | google-generative-ai   | 5      |

  @WIRE03.3 @extra
  Scenario Outline: A fork that is asked again has its copy and its own signed thinking, on <api>
    Given the scripted provider speaks <api>
    And the root calls read with path "note.txt"
    When the root delegates "Go." to "a" with context "fork" and tools listing "read"
    And "a" runs "echo ran"
    And "a" delegates "Go." to "b"
    And "a" answers "Done."
    And the root is given a report from "a" saying "completed…Done."
    And the root has asked "a" "Again."
    Then the conversation sent for "a" says "swordfish…Done.…Again."
    And "a" is sent the signed thinking of <signed> replies

    Examples:
      | api                    | signed |
      | openai-completions     | 5      |
      | openai-responses       | 5      |
      | openai-codex-responses | 5      |
      | anthropic-messages     | 5      |
      | google-generative-ai   | 5      |

  @WIRE03.4 @process @extra
  Scenario: A fork can still send its parent a message, and can ask nobody else
    Given the root has delegated to "other"
    When the root delegates "Go." to "a" with context "fork"
    Then at least 90% of the first request of "a" is its parent's last
    And the conversation sent for "a" says "call ask_subagent with the name"
    When "a" steers "other" with "Stop."
    Then the call fails with DELEGATION_DISABLED
    When "a" calls ask_subagent with name "(parent)" and prompt "Which file?"
    Then the conversation sent for the root says "Which file?"

  @WIRE03.3 @extra
  Scenario: A change of prompt that the parent was sent as a later message stays in its place
    Given the scripted provider offers "large" with compat.supportsMidConvoSystemMessages true and compat.supportsAdditionalTools true
    And the scripted provider speaks openai-responses
    And the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "a" as "lead"
    And "a" answers "Done."
    And the root is given a report from "a"
    When the file "/work/app/AGENTS.md" holds "Use tabs."
    And the root has asked "a" "Once more."
    And "a" delegates "Go." to "twin" with context "fork"
    Then at least 90% of the first request of "a > twin" is its parent's last
    And "a > twin" is sent the signed thinking of 1 reply

  @WIRE03.3 @changes-prompt @extra
  Scenario: Thinking that the parent was no longer sent is not sent for its fork either
    Given the scripted provider speaks anthropic-messages
    And the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "a" as "lead"
    And "a" answers "Done."
    And the root is given a report from "a"
    When the file "/work/app/AGENTS.md" holds "Use tabs."
    And the root has asked "a" "Once more."
    And "a" runs "true"
    And "a" delegates "Go." to "twin" with context "fork"
    Then at least 90% of the first request of "a > twin" is its parent's last
    And "a > twin" is sent the signed thinking of 1 reply

  @WIRE03.5
  Scenario Outline: A fork with <difference> has a prompt of its own, and none of its parent's thinking
    Given the scripted provider speaks anthropic-messages
    And the root calls read with path "note.txt"
    When the root calls subagent with {"name": "a", "prompt": "Go.", "context": "fork", <argument>}
    Then the system prompt of "a" says "You are a subagent"
    And the conversation sent for "a" says "Go ahead.…swordfish…a copy of your parent's conversation…Go."
    And "a" is sent the signed thinking of 0 replies

    Examples:
      | difference    | argument                |
      | another role  | "agent_type": "explore" |
      | another model | "model": "small"        |

  @WIRE03.5 @extra
  Scenario Outline: A fork has a prompt of its own if an extension forces a prompt on <whom>
    Given the scripted provider speaks anthropic-messages
    And the user has the extension "forcing.ts":
      """
      export default (pi) => pi.on("before_agent_start", ({ systemPrompt }) =>
        systemPrompt.includes("You are a subagent") === <isChild> ? { systemPrompt: `${systemPrompt} Use tabs.` } : undefined);
      """
    And the root calls read with path "note.txt"
    When the root delegates "Go." to "a" with context "fork"
    Then the system prompt of "a" says "You are a subagent"
    And "a" is sent the signed thinking of 0 replies

    Examples:
      | whom       | isChild |
      | its parent | false   |
      | the fork   | true    |

  @WIRE03.4
  Scenario: A tool that only the fork has is declared
    When the root delegates "Go." to "a" with context "fork" and output_schema.type "object"
    Then the tools of "a" include submit_result
