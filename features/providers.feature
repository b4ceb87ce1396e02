@real
Feature: Each provider's API
  Here the scripted model signs its thinking. As in every scenario on the real Pi, the run fails if a request breaks a
  rule of its API, or does not extend the agent's last one.

  @WIRE01 @WIRE01.1 @WIRE02 @WIRE02.1 @WIRE03 @WIRE03.1 @WIRE03.3
  Scenario Outline: Create, steer, fork, stop, ask and crash on <api>
    Given the scripted provider speaks <api>
    And the user sets toolset to "full"
    And the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "a" as "lead"
    When the root steers "a" with "Be brief."
    And "a" replies {"text": "First a look.", "calls": [{"name": "bash", "args": {"command": "echo swordfish"}}, {"name": "list_subagents", "args": {}}]}
    Then the conversation sent for "a" says "Do the job.…First a look.…swordfish…Be brief."
    When "a" delegates "Say it again." to "twin" with context "fork"
    Then at least 90% of the first request of "a > twin" is its parent's last
    And "a > twin" is sent the signed thinking of 1 reply
    When "a > twin" has written "Half an ans" so far
    And "a" stops "twin"
    Then the result says "Half an ans"
    When "a" answers "Found it."
    Then the root is given a report from "a" saying "completed…Found it."
    And the report's details include usage.input 4000 and usage.output 400
    When the root has asked "a" "Once more."
    Then "a" is sent the signed thinking of 4 replies
    When "a" runs "echo $$ > pid; exec sleep 600"
    And Pi is killed
    And the user runs "kill $(cat pid)"
    And the user resumes the session
    And the user writes "/agents continue"
    Then the conversation sent for "a" says "Found it.…Once more.…Your task was cut off"
    When the provider of "a" fails with "Not today"
    Then the root is given a report from "a" saying "failed…Not today"

    Examples:
      | api                    |
      | openai-completions     |
      | openai-responses       |
      | openai-codex-responses |
      | anthropic-messages     |
      | google-generative-ai   |

  @WIRE01 @WIRE01.2 @WIRE02 @WIRE02.1 @changes-prompt @extra
  Scenario Outline: The default tools come on demand, and an agent's prompt changes between tasks, on <api>
    Given the scripted provider speaks <api>
    And the user sets on_demand to true
    And the root is busy
    And the root calls enable_subagents
    And the root has delegated to "a"
    And the root steers "a" with "Be brief."
    And the root's model answers by itself again
    And "a" runs "echo swordfish" and answers "Found it."
    And the root is given a report from "a" saying "Found it."
    When the file "/work/app/AGENTS.md" holds "Use tabs."
    And the root has asked "a" "Once more."
    And "a" runs "true"
    Then the system prompt of "a" says "Use tabs."
    And the conversation sent for "a" says "swordfish…Be brief.…Found it.…Once more."
    And "a" is sent the signed thinking of 1 reply

    Examples:
      | api                    |
      | openai-completions     |
      | openai-responses       |
      | openai-codex-responses |
      | anthropic-messages     |
      | google-generative-ai   |

  @WIRE01 @WIRE01.3
  Scenario: The replies that a compaction keeps are sent without their signed thinking
    Given the scripted provider offers "large" and "small" with contextWindow 17000
    And the scripted provider speaks anthropic-messages
    And Pi's settings include compaction.keepRecentTokens 20
    And the user has the role "forgetful" with "model: scripted/small"
    And the root has delegated to "a" as "forgetful"
    When "a" says "{100 × x}" and runs "echo swordfish"
    And the compaction ends
    Then the conversation sent for "a" says "A summary.…swordfish"
    And "a" is sent the signed thinking of 0 replies

  @WIRE01 @WIRE01.2 @changes-prompt
  Scenario: A prompt that an extension forces counts as another prompt
    Given the scripted provider speaks anthropic-messages
    And the user has the extension "forcing.ts":
      """
      export default (pi) => pi.on("before_agent_start", ({ prompt, systemPrompt }) =>
        prompt === "Once more." ? { systemPrompt: `${systemPrompt} Use tabs.` } : undefined);
      """
    And the root has an idle agent "a"
    When the root has asked "a" "Once more."
    Then the system prompt of "a" says "Use tabs."
    And "a" is sent the signed thinking of 0 replies

  @WIRE03 @WIRE03.2
  Scenario: A model that takes a new prompt as a later message keeps its thinking and its cache
    Given the scripted provider offers "large" with compat.supportsMidConvoSystemMessages true and compat.supportsAdditionalTools true
    And the scripted provider speaks openai-responses
    And the file "/work/app/AGENTS.md" holds "Use spaces."
    And the root has an idle agent "a"
    When the file "/work/app/AGENTS.md" holds "Use tabs."
    And the root has asked "a" "Once more."
    Then the conversation sent for "a" says "The first answer.…Use tabs."
    And "a" is sent the signed thinking of 1 reply

  @WIRE03 @WIRE03.1 @extra
  Scenario: An ask after a merge extends the worktree agent's last request
    Given the scripted provider speaks anthropic-messages
    And "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user has the role "writer" with "isolation: worktree"
    And "a" has changed "note.txt" in its worktree
    And "a" answers "Done."
    And the root is given a report from "a"
    When the user merges the report's branch with Git
    And the root has asked "a" "Again."
    Then the conversation sent for "a" says "Again.…had been merged"
    When "a" answers "Done again."
    And the root has asked "a" "A third time."
    Then "a" has always been sent the same system prompt and tools
    And "a" is sent the signed thinking of 3 replies

  @WIRE02 @WIRE02.1 @WIRE02.2
  Scenario: Where a provider takes no "strict", null is offered, and neutral values count as omitted
    Given the scripted provider offers "large" with compat.supportsStrictMode false
    And the scripted provider speaks openai-responses
    And the user sets toolset to "full"
    When the root calls subagent with {"name": "a", "prompt": "Go.", "agent_type": "", "thinking": "low", "cwd": " ", "base": "", "model": "", "tools": [], "context": "fresh", "isolation": "none", "wait": false, "timeout_ms": 0, "max_cost": 0, "output_schema": {}}
    Then the tools of "a" include read, bash
    When the root calls ask_subagent with {"name": "a", "prompt": "Be brief.", "isSteer": true, "model": "", "wait": false, "timeout_ms": 0, "max_cost": 0, "output_schema": {}}
    Then the result's details include status "steered"
    When the root calls subagent with {"name": "b", "prompt": "Go.", "agent_type": null, "thinking": null, "cwd": null, "base": null, "model": null, "tools": [], "context": null, "isolation": null, "wait": null, "timeout_ms": null, "max_cost": null, "output_schema": null}
    Then the tools of "b" are exactly message_parent
