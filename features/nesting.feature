Feature: Parents that wait for their children
  An agent that has delegated stays mounted and busy, and finishes only when its model has read every report.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"
    And the probe extension is installed
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "tester"

  @E04 @E04.1 @E04.2 @E04.3 @L07 @RP06 @RP06.2
  Scenario: A parent is not finished while its child's report is on the way
    Given "lead" ends its turn
    And saving is paused
    When "lead > tester" answers "3 failures"
    Then the root has no report from "lead"
    When saving resumes
    Then "lead" is given a report from "tester" saying "3 failures"
    But the root has no report from "lead"
    When "lead" answers "The tester found 3 failures."
    Then the root is given a report from "lead" saying "The tester found 3 failures."
    And the root has 1 report from "lead"

  @L03 @L04 @L05 @S03
  Scenario: A waiting parent keeps its session, calls no model, and reads the report in that session
    When "lead" ends its turn
    And 86400 seconds pass
    Then "lead" has had 1 session on one history, and holds 1 now
    And "lead" has made 2 model calls
    And the root has no report from "lead"
    When "lead > tester" answers "All green."
    Then "lead" is given a report from "tester" saying "All green."
    When "lead" answers "Ship it."
    Then the root is given a report from "lead" saying "Ship it."
    And "lead" has had 1 session on one history, and holds 0 now
    And the root has no report from "tester"

  @E05 @E05.1 @L06 @L06.1 @L06.2 @fake @real @process
  Scenario: Children finish out of order, and the parent wakes for each
    Given "lead" has delegated to "linter"
    And "lead" ends its turn
    When "lead > linter" answers "Lint is clean."
    Then "lead" is given a report from "linter" saying "Lint is clean."
    When "lead" ends its turn
    And "lead > tester" answers "Tests pass."
    Then "lead" is given a report from "tester" saying "Tests pass."
    And the root has no report from "lead"
    When "lead" answers "All three are good."
    Then the root is given a report from "lead" saying "All three are good."

  @E05 @E05.2 @L06 @L06.1 @L06.2 @fake @real @process
  Scenario: A parent that asks one child again is not finished by the other's report
    Given "lead" has delegated to "linter"
    And "lead" ends its turn
    And "lead > linter" answers "Lint is clean."
    And "lead" is given a report from "linter" saying "Lint is clean."
    When "lead" has asked "linter" "Check the docs too."
    And "lead" ends its turn
    And "lead > tester" answers "Tests pass."
    And "lead" ends its turn
    Then the root has no report from "lead"
    When "lead > linter" answers "Docs are clean."
    Then "lead" is given a report from "linter" saying "Docs are clean."

  @E04 @E04.3 @L08 @L12 @L12.1
  Scenario: A report that arrives during the parent's last turn is answered before it ends
    When "lead > tester" answers "3 failures"
    And the root asks "lead" "More."
    Then the call fails with SUBAGENT_BUSY
    When "lead" answers "Nothing heard yet."
    Then the root has no report from "lead"
    When "lead" answers "There are 3 failures."
    Then the root is given a report from "lead" saying "There are 3 failures."
    And the report does not say "Nothing heard yet."
    And the root has 1 report from "lead"

  @L12 @L12.1
  @E05 @E05.3 @fake @real @extra
  Scenario: The last report arrives while the parent alone is settling
    Given settling is paused for "lead"
    And "lead" ends its turn
    When "lead > tester" answers "Found it."
    Then the store has "lead > tester" as idle
    And "lead" has no report from "tester"
    When the root asks "lead" "More."
    Then the call fails with SUBAGENT_BUSY
    When settling resumes for "lead"
    Then "lead" is given a report from "tester" saying "Found it."
    But the root has no report from "lead"

  @L06 @L06.1
  Scenario: A parent gets both of two reports that are ready together
    Given "lead" has delegated to "linter"
    When "lead > tester" answers "Tests pass."
    And "lead > linter" answers "Lint is clean."
    And "lead" ends its turn
    Then the conversation sent for "lead" says "Tests pass.…Lint is clean."
    And "lead" has made 4 model calls

  @E05 @E05.3 @E05.4 @L08 @real
  Scenario: The last report races the parent's settling, beside an extension that clones every message
    Given the user has the extension "cloner.ts":
      """
      export default (pi) => {
        pi.on("message_end", ({ message }) => ({ message: structuredClone(message) }));
        pi.on("context", ({ messages }) => ({ messages: structuredClone(messages) }));
      };
      """
    And the root has delegated to "second" as "lead"
    And "second" has delegated to "x"
    And settling is paused
    When "second" ends its turn
    And "second > x" answers "Found it."
    And 2 agents have reached settling
    And settling resumes
    Then "second" is given a report from "x" saying "Found it."
    But the root has no report from "second"
    When "second" answers "x found it."
    Then the root is given a report from "second" saying "x found it."

  @E03 @E03.2 @L11 @fake @real @process @extra
  Scenario: A parent's failure cancels its descendants, and their end reaches no later task
    When the provider of "lead" fails with "Out of credit"
    Then the root is given a report from "lead" saying "Out of credit"
    And the report's details include outcome "failed" and delegation_status.liveAgents 0
    And "lead > tester" is not calling its model
    And the store has "lead > tester" as interrupted
    When the root has asked "lead" "Try again."
    And "lead" answers "Done alone."
    Then the root is given a report from "lead" saying "Done alone."
    And "lead" has no report from "tester"

  @E03 @E03.1 @E03.2
  Scenario: A report that a failed parent never read stays with that task, and does not stand for a later one
    Given "lead > tester" answers "Unread."
    And the provider of "lead" fails with "Out of credit"
    When the root has asked "lead" "Try again."
    Then "lead" is given a report from "tester" saying "Unread."
    And the conversation sent for "lead" says "Unread.…Try again."
    When "lead" has asked "tester" "Say it again."
    And "lead" ends its turn
    Then "lead" is not calling its model
    When "lead > tester" answers "Fresh."
    Then "lead" is given a report from "tester" saying "Fresh."
    And "lead" has 2 reports from "tester"
