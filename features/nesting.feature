Feature: Parents that wait for their children
  An agent that has delegated stays mounted and busy, and finishes only when its model has read every report.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"
    And the probe extension is installed
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "tester"

  @E04 @L07 @RP06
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
