Feature: Schemas as people bring them
  The sample schemas, in test/fixtures/schemas.json, are what zod 3 and 4 and pydantic 1 and 2 generate, with two typed
  ones. They have a root $ref or union, drafts 04 to 2020-12, nullable, patterns in several dialects and decimal steps.
  Each comes with a valid value and a wrong one. The run fails if a tool's schema breaks a rule of its API.

  Background:
    Given the user sets toolset to "full"
    And the user has the role "tagger" with 'outputSchema: {"type": "object", "properties": {"tags": {"type": "array", "items": {"type": "string"}}}, "required": ["tags"]}'

  Rule: Generated schemas work

    @IN01 @IN01.1 @IN01.2 @real
    Scenario Outline: Each sample is shown whole, and its valid value is the result of the first call, on <api>
      Given the scripted provider speaks <api>
      Then each sample schema is shown whole to an agent, whose valid value is reported

      Examples:
        | api                |
        | anthropic-messages |
        | openai-responses   |

      @extra
      Examples:
        | api                    |
        | openai-completions     |
        | openai-codex-responses |
        | google-generative-ai   |

    @IN01 @IN01.2
    Scenario: An optional property may have a name that every JavaScript object has
      Given the user has the role "reader" with 'outputSchema: {"type": "object", "properties": {"constructor": {"type": "string"}}}'
      And the root has delegated to "a" as "reader"
      When "a" calls submit_result
      Then the root is given a report from "a" saying "completed"

    @IN01 @IN01.2 @real @bun @extra
    Scenario: The samples work on Bun too
      Then each sample schema is shown whole to an agent, whose wrong value is sent back

    @IN01 @IN01.3 @fake @real @extra
    Scenario: Each sample still refuses a wrong value
      Then each sample schema is shown whole to an agent, whose wrong value is sent back

    @IN01 @IN01.1 @real
    Scenario: The tool's arguments have the shape of the result, and a simple schema is sent only once
      When the root delegates to "a" as "tagger"
      Then the schema of submit_result for "a" is:
        """
        {"type":"object","properties":{"tags":{"type":"array","items":{"type":"string"}}},"required":["tags"]}
        """
      And the description of submit_result for "a" does not say "tags"

    @IN01 @IN01.1
    Scenario: The arguments for a union have the properties of all its members
      Given the user has the role "judge" with 'outputSchema: {"anyOf": [{"$ref": "#/$defs/Yes"}, {"type": "object", "properties": {"is": {"const": "no"}}, "required": ["is"]}], "$defs": {"Yes": {"type": "object", "properties": {"is": {"const": "yes"}, "why": {"type": "string", "nullable": true}}, "required": ["is", "why"]}}}'
      When the root delegates to "a" as "judge"
      Then the schema of submit_result for "a" says:
        | "is":{"anyOf":[{"type":"string","enum":["yes"]},{"type":"string","enum":["no"]}]} |
        | "why":{"anyOf":[{"type":"string"},{"type":"null"}]}                               |
        | "required":["is"]                                                                 |

    @IN01 @IN01.3 @fake @real @process
    Scenario: A wrong value is answered with its fault, by one validator, and each such answer counts
      Given the root has delegated to "a" as "tagger"
      When "a" submits labels listing nothing
      Then the result is:
        """
        Your result does not fit the schema: it must have required property 'tags'. Call submit_result again.
        """
      When "a" calls submit_result with {"tags": {}}
      And "a" calls submit_result with {"tags": [1]}
      And "a" calls submit_result with {"tags": [2]}
      Then the root is given a report from "a" saying "incomplete"
      And "a" has made 4 model calls

  Rule: No schema or value freezes Pi

    @IN02 @IN02.1 @fake @real
    Scenario: A pattern that would backtrack for ever gives its verdict
      Given the user has the role "namer" with 'outputSchema: {"type": "object", "properties": {"title": {"pattern": "^(\\w+\\s?)*$"}}}'
      And the root has delegated to "a" as "namer"
      When "a" submits title "{30 × Everything }ends in a full stop."
      Then the result says "/title must match pattern"

    @IN02 @IN02.1 @fake @real
    Scenario: With a lookahead it cannot, so the check is given up and the value is sent back
      Given the user has the role "namer" with 'outputSchema: {"type": "object", "properties": {"title": {"pattern": "^(?!-)(\\w+\\s?)*$"}}}'
      And the root has delegated to "a" as "namer"
      When "a" submits title "{30 × Everything }ends in a full stop."
      Then the result says "took too long"
      When "a" submits title "No full stop"
      Then the root is given a report from "a" saying "completed"

    @IN02 @IN02.1 @real @bun @extra
    Scenario: On Bun too, a value that takes too long to check is sent back
      Given the user has the role "namer" with 'outputSchema: {"type": "object", "properties": {"title": {"pattern": "^(?!-)(\\w+\\s?)*$"}}}'
      And the root has delegated to "a" as "namer"
      When "a" submits title "{30 × Everything }ends in a full stop."
      Then the result says "does not fit the schema"

    @IN02 @IN02.1
    Scenario: A value that makes nested unions try every combination is sent back
      Given the user has the role "nester" with 'outputSchema: {"type": "object", "properties": {"list": {"$ref": "#/$defs/L"}}, "$defs": {"L": {"type": "array", "oneOf": [{"items": {"$ref": "#/$defs/L"}}, {"items": {"$ref": "#/$defs/L"}, "minItems": 2}]}}}'
      And the root has delegated to "a" as "nester"
      When "a" calls submit_result with {"list": {60 × [}{60 × ]}}
      Then the result says "took too long"

    @IN02 @IN02.2 @fake @real
    Scenario: A schema that is endless, too deep or has a broken pattern is refused at the call
      When the root calls subagent with {"name": "a", "prompt": "Go.", "output_schema": {"type": "object", "allOf": [{"$ref": "#"}]}}
      Then the call fails with INVALID_ARGUMENT saying "refers to itself without end"
      When the root delegates "Go." to "a" with output_schema "{\"type\": \"object\", \"examples\": {20000 × [}{20000 × ]}}"
      Then the call fails with INVALID_ARGUMENT saying "nested more than 100 deep"
      When the root delegates "Go." to "a" with output_schema.type "object" and output_schema.properties.id.pattern "[a-"
      Then the call fails with INVALID_ARGUMENT saying "Invalid regular expression"
      And the store holds 0 histories

    @IN02 @IN02.2 @fake @real @process
    Scenario: A value that is too deep is sent back
      Given the root has delegated to "a" as "tagger"
      When "a" calls submit_result with {"tags": [], "more": {1000 × [}{1000 × ]}}
      Then the result says "nested more than 100 deep"

  Rule: No result is thrown away

    @IN02 @IN02.3 @fake @real @process
    Scenario: A valid result on the last call at a cost cap completes the task
      Given the user's subagent settings are max_task_cost 0.01
      And the root has delegated to "a" as "tagger"
      When "a" runs "true"
      Then what is new in the last request of "a" says "A cost cap has been reached…no tool but submit_result"
      When "a" submits tags listing "x"
      Then the root is given a report from "a" saying "completed…last call…cost cap"
      And the report's details include output.tags listing "x"
      And "a" has made 2 model calls

    @IN02 @IN02.3 @fake @real @extra
    Scenario Outline: A valid result completes the task when it comes with another call, on the last call that <limit> allows
      Given the user has the role "brief" with "extends: tagger\n<limit>"
      And the root has delegated to "a" as "brief"
      And "a" runs "true"
      When "a" makes these calls in one turn:
        | submit_result | {"tags": ["x"]}     |
        | bash          | {"command": "true"} |
      Then the root is given a report from "a" saying 'completed…{"tags":["x"]}'
      And "a" has made 2 model calls

      Examples:
        | limit         |
        | maxCost: 0.01 |
        | maxTurns: 2   |

    @IN02 @IN02.3
    Scenario: A result that the agent went on from does not complete a task that meets its limit
      Given the user has the role "brief" with "extends: tagger\nmaxTurns: 2"
      And the root has delegated to "a" as "brief"
      And "a" makes these calls in one turn:
        | submit_result | {"tags": ["x"]}     |
        | bash          | {"command": "true"} |
      When "a" runs "true"
      Then the root is given a report from "a" saying 'incomplete…{"tags":["x"]}'

    @IN02 @IN02.3
    Scenario: A result on the last call must still pass its role's check
      Given the user has the role "careful" with "extends: tagger\nmaxCost: 0.01\nverify: /work/check"
      And the root has delegated to "a" as "careful"
      And "a" runs "true"
      When "a" submits tags listing "x"
      Then the root is given a report from "a" saying 'incomplete…{"tags":["x"]}'
      And the report's details include output absent
      And "a" has made 2 model calls

    @IN02 @IN02.4 @fake @real @process
    Scenario: If no result is valid, the report has the last one tried, and no words of the tool
      Given the root has delegated to "a" as "tagger"
      And "a" calls submit_result with {"tags": [1]}
      And "a" calls submit_result with {"tags": [2]}
      And "a" calls submit_result with {"tags": [3]}
      When "a" calls submit_result with {"tags": [4]}
      Then the root is given a report from "a"
      And the report's details include outcome "incomplete", result "{\"tags\":[4]}" and earlierAnswers absent

    @IN02 @IN02.4
    Scenario: The last result tried is kept beside later prose, and across a crash
      Given the root has delegated to "a" as "tagger"
      And "a" calls submit_result with {"tags": [1]}
      And the root is busy
      And "a" answers "One."
      And "a" answers "Two."
      And "a" answers "I cannot."
      And Pi is killed
      And the user resumes the session
      When the user writes "/agents continue"
      Then the root is given a report from "a" saying '{"tags":[1]}…I cannot.'

    @IN02 @IN02.4
    Scenario: A completed report has no earlier try
      Given the root has delegated to "a" as "tagger"
      And "a" calls submit_result with {"tags": [1]}
      When "a" submits tags listing "1"
      Then the root is given a report from "a"
      And the report's details include outcome "completed" and earlierAnswers absent

    @IN02 @IN02.5
    Scenario: An ask without a schema is told that its last task had one
      Given the root delegates "Go." to "a" with output_schema.type "object"
      And "a" calls submit_result
      When the root asks "a" "And the docs?"
      Then the result says "Its last task had an output_schema, and this one has none"
      When "a" answers "Fine."
      And the root asks "a" "And the tests?"
      Then the result does not say "output_schema"

    @IN02 @IN02.5
    Scenario: An ask that waits is told after a restart that its last task had a schema
      Given the root delegates "Go." to "a" with output_schema.type "object"
      And "a" calls submit_result
      And Pi is killed
      And the user resumes the session
      When the root calls ask_subagent with name "a", prompt "And the docs?" and wait true
      And "a" answers "Fine."
      Then the result says "Its last task had an output_schema…Fine."

  Rule: JSON text is read as its value where no string is allowed

    @IN02 @IN02.6 @fake @real
    Scenario: In a result, at any depth, and not where a string is allowed
      Given the user has the role "lister" with 'outputSchema: {"type": "object", "properties": {"files": {"type": "array", "items": {"type": "object"}}, "note": {"type": ["string", "array"]}, "code": {"anyOf": [{"type": "string", "maxLength": 4}, {"type": "array"}]}}}'
      And the root has delegated to "a" as "lister"
      When "a" submits code "[1, 2]"
      Then the result says "/code must NOT have more than 4 characters"
      When "a" submits files "[\"{\\\"n\\\": 1}\"]" and note "[1]"
      Then the root is given a report from "a"
      And the report's details include {"output": {"files": [{"n": 1}], "note": "[1]"}}

    @IN02 @IN02.6 @fake @real
    Scenario: JSON text in an argument is read as a list where a list is wanted
      When the root delegates "Go." to "[1]" with tools "[\"read\"]"
      Then the stored record of "[1]" includes roleSnapshot.tools listing "read"
      When the root waits for its subagents with names "[\"[1]\"]" and timeout_ms 1
      And "[1]" answers "Done."
      Then the call succeeds
