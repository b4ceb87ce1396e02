Feature: A task's limits hold through whatever interrupts it
  Each reply of a model costs one cent here.

  Background:
    Given the user sets toolset to "full"
    And the user has the role "lead" with "allowSubagents: true"

  @REC03 @REC03.1
  Scenario Outline: A lead's cap counts what its finished child spent before <ending>
    Given the root delegates "Go." to "lead" as "lead" with max_cost 0.05
    And "lead" has delegated to "x"
    And "lead > x" runs "true"
    And "lead > x" answers "Done."
    And "lead" runs "true"
    And <step>
    And the user resumes the session
    And the user writes "/agents continue"
    And the conversation sent for "lead" does not say "This is your last reply"
    When "lead" runs "true"
    Then the conversation sent for "lead" says "This is your last reply"

    @fake @real @extra
    Examples:
      | ending | step           |
      | a quit | the user quits |
      | a kill | Pi is killed   |

  @REC03 @REC03.1
  Scenario: A lead's cap counts what its running child spent, through two kills
    Given the root delegates "Go." to "lead" as "lead" with max_cost 0.04
    And "lead" has delegated to "x"
    And "lead > x" runs "true"
    And Pi is killed
    And the user resumes the session
    And the user writes "/agents continue"
    And "lead > x" runs "true"
    And Pi is killed
    And the user resumes the session
    And the user writes "/agents continue"
    And the conversation sent for "lead > x" does not say "This is your last reply"
    When "lead > x" runs "true"
    Then the conversation sent for "lead > x" says "This is your last reply"

  @REC03 @REC03.2
  Scenario Outline: The time before <ending> counts, and the time until the task goes on does not
    Given the root delegates "Go." to "a" with timeout_ms 60000
    And 50 seconds pass
    And <step>
    And 100 seconds pass
    And the user resumes the session
    And the user writes "/agents continue"
    When 9 seconds pass
    Then "a" is calling its model
    When <rest> seconds pass
    Then the root is given a report from "a" saying "time limit of 60000 ms"

    Examples: A kill loses up to a tenth of the limit
      | ending | step           | rest |
      | a quit | the user quits | 1    |
      | a kill | Pi is killed   | 7    |

  @REC03 @REC03.3
  Scenario Outline: The turns before <ending> count
    Given the user has the role "brief" with "maxTurns: 3"
    And the root has delegated to "a" as "brief"
    And "a" runs "true"
    And <step>
    And the user resumes the session
    And the user writes "/agents continue"
    And the conversation sent for "a" does not say "This is your last turn"
    When "a" runs "true"
    Then the conversation sent for "a" says "This is your last turn"

    Examples:
      | ending | step           |
      | a quit | the user quits |
      | a kill | Pi is killed   |

  @REC03 @REC03.3
  Scenario: An answer given on the last turn before a quit is in the report
    Given the user has the role "brief" with "allowSubagents: true\nmaxTurns: 2"
    And the root has delegated to "lead" as "brief"
    And "lead" has delegated to "helper"
    And "lead" answers "The cause is the cache."
    And the user quits
    And the user resumes the session
    When the user writes "/agents continue"
    Then the root is given a report from "lead" saying "limit of 2 turns…The cause is the cache."

  @REC03 @REC03.3
  Scenario: An answer given on the last turn before a detach is in the report
    Given the user's subagent settings are on_quit "detach"
    And the user has the role "brief" with "allowSubagents: true\nmaxTurns: 2"
    And the root has delegated to "lead" as "brief"
    And "lead" has delegated to "helper"
    And "lead" answers "The cause is the cache."
    And the user quits
    And 20 seconds pass
    When the user resumes the session
    And 1 second passes
    Then the root is given a report from "lead" saying "limit of 2 turns…The cause is the cache."

  @REC03 @REC03.4
  Scenario Outline: The <limit> holds through a detach and a take-back
    Given the user sets on_quit to "detach"
    And the user has the role "bound" with "<key>"
    And the root has delegated to "a" as "bound"
    And "a" runs "true"
    And 20 seconds pass
    And the user quits
    And "a" runs "true"
    And 20 seconds pass
    And the user resumes the session
    And 1 second passes
    When "a" runs "true"
    And <last>
    Then the root is given a report from "a" saying "<words>"

    Examples:
      | limit      | key              | last                    | words            |
      | cost cap   | maxCost: 0.03    | "a" answers "So far."   | cost cap of      |
      | turn limit | maxTurns: 4      | "a" runs "true"         | limit of 4 turns |
      | time limit | timeoutMs: 60000 | 20 seconds pass         | time limit of    |

  @REC03 @REC03.1
  Scenario: A new task starts with nothing used
    Given the user has the role "bound" with "maxCost: 0.02\nmaxTurns: 2"
    And the root has delegated to "a" as "bound"
    And "a" runs "true"
    And Pi is killed
    And the user resumes the session
    When the root has asked "a" "Something else."
    And "a" runs "true"
    Then the conversation sent for "a" does not say "This is your last reply"
    And "a" is calling its model

  @REC04 @REC04.3 @fake @real
  Scenario: A check that throws ends the task
    Given the root calls subagent with {"name": "a", "prompt": "Go.", "output_schema": {"type": "object", "properties": {"a": {"type": "null", "allOf": [{"$ref": "#/properties/a"}]}}}}
    When "a" makes these calls in one turn:
      | submit_result | {"a": null}         |
      | bash          | {"command": "true"} |
    Then the root is given a report from "a" saying "failed…could not be checked: the schema refers to itself"
    And "a" has made 1 model call

  @REL07 @REC01 @REC01.1 @REC03 @REC03.1 @fake @real @changes-prompt
  Scenario: Tasks that an earlier release stored go on with their costs, steers and unread prompts
    The lead had spent 4 of 6 cents, and "killed" 2 of 3. A cap had kept "capped" from starting.

    Given the user resumes the session that test/fixtures/format-1-tasks holds
    And the user writes "/agents"
    And what the user was told says "Agents: 2 done · 1 incomplete · 2 interrupted"
    When the user writes "/agents continue"
    Then what the user was told says "Continuing lead, killed, capped."
    And the conversation sent for "capped" is:
      """
      You are the subagent "capped".

      Count the files.
      """
    And the conversation sent for "lead" says "Lead the work.…Carry on…Keep the table."
    When "killed" runs "true"
    And "lead" runs "true"
    Then the conversation sent for "killed" says "This is your last reply"
    And the conversation sent for "lead" does not say "This is your last reply"
    When "lead" runs "true"
    Then the conversation sent for "lead" says "This is your last reply"

  @REL07 @fake @real @changes-prompt @extra
  Scenario: An agent that an earlier release stored is asked with its whole history
    The lead had spent 4 of 6 cents, and "killed" 2 of 3. A cap had kept "capped" from starting.

    Given the user resumes the session that test/fixtures/format-1-tasks holds
    When the root has asked "done" "Once more."
    Then the conversation sent for "done" says "The first answer.…The second answer.…Once more."

  Rule: Every request passes the cap, whatever causes it

    Background:
      Given Pi's settings include retry.enabled true, retry.maxRetries 3, retry.baseDelayMs 1 and retry.provider.maxRetries 0

    @REC04 @REC04.1 @real @process
    Scenario: Replies that are billed and then fail get neither retries nor a fallback past the cap
      Given the user has the role "sturdy" with "fallbackModels: [small]"
      And the root delegates "Go." to "a" as "sturdy" with max_cost 0.01
      When "a" replies {"error": "Overloaded", "isBilled": true}
      Then the conversation sent for "a" says "This is your last reply"
      When "a" replies {"error": "Overloaded", "isBilled": true}
      Then the root is given a report from "a" saying "incomplete…cost cap of $0.01"
      And the report does not say "went on with"
      And "a" has made 2 model calls

    @REC04 @REC04.2 @real
    Scenario: No compaction is paid for past the cap
      Given the user has the extension "compact.ts":
        """
        export default (pi) => pi.on("turn_end", ({ toolResults }, ctx) => {
          if (toolResults[0]?.toolName === "bash") ctx.compact({ onError() {} });
        });
        """
      And Pi's settings include compaction.keepRecentTokens 1
      And the root delegates "Go." to "a" with max_cost 0.01
      When "a" runs "true"
      And "a" answers "Half done."
      Then the root is given a report from "a" saying "cost cap of $0.01…Half done."
      And no file under "/home/user/.pi/agent/subagents/histories" contains '"type":"compaction"'

    @REC04 @REC04.2 @real @extra
    Scenario: An extension's own request is not sent past the cap
      Given the user has the extension "summary.ts":
        """
        export default (pi) => pi.on("tool_result", async ({ toolName }, { model, modelRegistry }) => {
          if (toolName !== "bash") return;
          const messages = [{ role: "user", content: "Sum this up.", timestamp: 0 }];
          const { errorMessage } = await modelRegistry.complete(model, { messages });
          return { content: [{ type: "text", text: String(errorMessage) }] };
        });
        """
      And the root delegates "Go." to "a" with max_cost 0.01
      When "a" runs "true"
      Then the conversation sent for "a" says "The request was not sent"

    @REC04 @REC04.2 @real
    Scenario: Summaries that are billed and then fail count towards the cap
      Given the user has the extension "compact.ts":
        """
        export default (pi) => pi.on("turn_end", ({ toolResults }, ctx) => {
          if (toolResults[0]?.toolName === "bash") ctx.compact({ onError() {} });
        });
        """
      And Pi's settings include compaction.keepRecentTokens 1
      And the root delegates "Go." to "a" with max_cost 0.02
      And "a" runs "true"
      When the summarizer replies {"error": "Overloaded", "isBilled": true}
      And "a" answers "Half done."
      Then the root is given a report from "a" saying "cost cap of $0.02…Half done."
      And the report's details include usage.input 3000
      And the summarizer has made 1 model call
