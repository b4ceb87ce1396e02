Feature: Typed results
  A task with a schema ends with a value that fits it, or is incomplete.

  Background:
    Given the user sets toolset to "full"
    And the user has the role "tagger" with 'outputSchema: {"type": "object", "properties": {"tags": {"type": "array", "items": {"type": "string"}}}, "required": ["tags"]}'

  @FAN03 @FAN03.1 @fake @real @process
  Scenario: A valid value ends the task, and is the report
    Given the root delegates "Go." to "a" with output_schema.type "object", output_schema.properties.tags.type "array", output_schema.properties.tags.items.type "string" and output_schema.required listing "tags"
    When "a" submits tags listing "x"
    Then the root is given a report from "a" saying '{"tags":["x"]}'
    And the report's details include outcome "completed" and output.tags listing "x"
    And "a" has made 1 model call

  @FAN03 @FAN03.1 @real @changes-prompt @extra
  Scenario: A call's schema is for that task alone
    Given the root has an idle agent "a"
    And the tools of "a" exclude submit_result
    When the root calls ask_subagent with {"name": "a", "prompt": "Tags?", "output_schema": {"type": "object", "properties": {"tags": {"type": "array", "items": {"type": "string"}}}, "required": ["tags"]}}
    And "a" submits tags listing nothing
    Then the root is given a report from "a" saying '{"tags":[]}'
    When the root has asked "a" "In words, please."
    Then the tools of "a" exclude submit_result

  @FAN03 @FAN03.1 @real @extra
  Scenario Outline: A role's schema works on every API, and with a list of tools
    Given the scripted provider speaks <api>
    And the root delegates "Go." to "a" as "tagger" with tools listing "read"
    And "a" answers "In prose."
    When "a" submits tags listing "x"
    Then the root is given a report from "a" saying '{"tags":["x"]}'
    When the root has asked "a" "Again."
    And "a" submits tags listing "y"
    Then the root is given a report from "a" saying '{"tags":["y"]}'

    Examples:
      | api                    |
      | anthropic-messages     |
      | openai-responses       |
      | openai-codex-responses |
      | google-generative-ai   |

  @FAN03 @FAN03.2 @fake @real @process
  Scenario: Nothing is coerced, and a wrong value or prose is sent back
    Given the root has delegated to "a" as "tagger"
    When "a" calls submit_result with {"tags": [5, null]}
    Then the conversation sent for "a" says "/tags/0 must be string; /tags/1 must be string"
    When "a" answers "The tags are 5 and none."
    Then the conversation sent for "a" says "Your task ends only with a call to submit_result"
    When "a" calls submit_result
    Then the conversation sent for "a" says "must have required property 'tags'"
    When "a" submits tags listing "5"
    Then the root is given a report from "a"
    And the report's details include outcome "completed" and output.tags listing "5"

  @FAN03 @FAN03.3 @fake @real
  Scenario: After three returns the task is incomplete
    Given the root has delegated to "a" as "tagger"
    And "a" answers "One."
    And "a" answers "Two."
    And "a" submits tags 3
    When "a" calls submit_result with {"tags": [4]}
    Then the root is given a report from "a" saying "does not fit the schema: /tags/0 must be string"
    And the report's details include outcome "incomplete" and output absent
    And "a" has made 4 model calls

  @FAN03 @FAN03.1 @fake @real @extra
  Scenario: The schema and the value outlive a crash
    Given the root delegates "Go." to "a" with output_schema.type "object", output_schema.properties.tags.type "array", output_schema.properties.tags.items.type "string" and output_schema.required listing "tags"
    And the call succeeds
    And Pi is killed
    And the user resumes the session
    And the user writes "/agents continue"
    And the root is busy
    And "a" submits tags listing "x"
    And the store has "a" as idle
    And Pi is killed
    And the user resumes the session
    When the user writes "/agents continue"
    Then the root is given a report from "a" saying '{"tags":["x"]}'
    And the report's details include output.tags listing "x"

  @FAN03 @FAN03.4 @fake @real
  Scenario: A bad schema is refused at the call, and costs nothing
    When the root delegates "Go." to "a" with output_schema.type "object" and output_schema.required "tags"
    Then the call fails with INVALID_ARGUMENT saying "/required must be array"
    When the root delegates "Go." to "a" with output_schema.type "array"
    Then the call fails with INVALID_ARGUMENT saying 'must be "object"'
    When the root calls subagent with {"name": "a", "prompt": "Go.", "output_schema": {"type": "object", "properties": {"x": {"$ref": "https://example.invalid/x.json"}}}}
    Then the call fails with INVALID_ARGUMENT saying "nothing is fetched"
    When the root delegates "Go." to "a" with output_schema.type "object" and output_schema.description "{66000 × x}"
    Then the call fails with INVALID_ARGUMENT saying "larger than 64 KB"
    And the store holds 0 histories
    And "a" has made 0 model calls

  @FAN03 @FAN03.3
  Scenario: An agent that only ever writes prose is reported as having given no result
    Given the root has delegated to "a" as "tagger"
    And "a" answers "One."
    And "a" answers "Two."
    And "a" answers "Three."
    When "a" answers "Four."
    Then the root is given a report from "a" saying "It gave no result with submit_result."

  @FAN03 @FAN03.1
  Scenario: A value that was given before a steer was read does not count
    Given the root has delegated to "a" as "tagger"
    And the root steers "a" with "Tag the docs too."
    And "a" submits tags listing "code"
    When "a" answers "Will do."
    Then the conversation sent for "a" says "Tag the docs too.…Your task ends only with a call to submit_result"
    And the root has no report from "a"

  @FAN03 @FAN03.2
  Scenario: A lead that waits for its children is not sent back for that
    Given the user has the role "lead" with "allowSubagents: true"
    And the root delegates "Go." to "lead" as "lead" with output_schema.type "object"
    And "lead" has delegated to "x"
    And "lead" ends its turn
    When "lead > x" answers "Done."
    Then "lead" is given a report from "x"
    And the conversation sent for "lead" does not say "Your task ends only with"

  @FAN03 @FAN03.2
  Scenario: A task that an input hook consumed is not sent back for its result
    When the root delegates "[consume] Go." to "a" as "tagger"
    Then the root is given a report from "a" saying "input hook consumed the task"
    And "a" has made 0 model calls

  @FAN03 @FAN03.2 @FAN08 @FAN08.4
  Scenario: Verify waits until there is a result
    Given the user has the role "careful" with "verify: /work/check"
    And the root delegates "Go." to "a" as "careful" with output_schema.type "object"
    When "a" answers "In prose."
    Then the conversation sent for "a" says "Your task ends only with a call to submit_result"
    And the conversation sent for "a" does not say "You are not done"
    When "a" calls submit_result
    Then the conversation sent for "a" says "You are not done"

  Rule: Pi's codemode is the workflow engine

    Background:
      Given Pi's settings include defaultTools listing "read", "bash", "codemode"

    @FAN04 @FAN04.1 @FAN04.2 @real
    Scenario: Map and reduce, with a failure that does not pass for a result
      Given the user sets max_live_agents to 2
      And the file "/work/app/src/a.ts" holds "a"
      And the file "/work/app/src/b.ts" holds "b"
      And the file "/work/app/src/c.ts" holds "c"
      When the root runs the example "map-reduce.js" in codemode
      And "src/a.ts" submits todos listing "Handle null", "Add a test"
      And the provider of "src/b.ts" fails with "Out of credit"
      And "src/c.ts" submits todos listing "Rename"
      Then the conversation sent for the root says '{"todos":["src/a.ts: Handle null","src/a.ts: Add a test","src/c.ts: Rename"],"unread":["src/b.ts: …Out of credit'
      And the root has made 2 model calls

    @FAN04 @FAN04.1 @real @extra
    Scenario: A review with an independent check of each finding
      When the root runs the example "checked-review.js" in codemode
      And "review" submits findings listing "Leak at a.ts:1", "Race at b.ts:2"
      And "check-1" submits holds true and why "never closed"
      And "check-2" submits holds false and why "under a lock"
      Then the conversation sent for the root says "Confirmed: Leak at a.ts:1 (never closed)\nDisproved: Race at b.ts:2 (under a lock)"
      And the conversation sent for "check-1" does not say "Race"

    @FAN04 @FAN04.2 @real @extra
    Scenario: The example retry.js asks the agents that failed to carry on
      When the root runs the example "retry.js" in codemode
      And the provider of "src" fails with "Bad gateway"
      And "src" submits summary "The code."
      And the provider of "docs" fails with "Bad gateway"
      And the provider of "docs" fails with "Bad gateway"
      And the provider of "docs" fails with "Still a bad gateway"
      Then the conversation sent for the root says "src: The code.\ndocs: failed, …Still a bad gateway"

    @FAN04 @FAN04.3 @real
    Scenario: Any other call gives text
      When the root calls codemode with code "const kinds = [await tools.subagent({ name: 'a', prompt: 'Go.', agent_type: 'tagger' }), await tools.subagent({ name: 'b', prompt: 'Go.', wait: true })].map((result) => typeof result); text(kinds.join())"
      And "b" answers "Done."
      Then the result says "string,string"
