Feature: Cost, notices and events

  Background:
    Given the user has the role "lead" with "allowSubagents: true"

  @UX09 @fake @real @process
  Scenario: Every child's cost counts once, nested, failed and asked again
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" ended its turn
    And "lead > x" answers "Done."
    And the provider of "lead" fails with "Out of credit"
    And the root has asked "lead" "Try again."
    When "lead" answers "Done."
    Then the children add 4 cents to Pi's totals, if this Pi can record that
    When the user writes "/agents"
    Then what the user was told says "$0.04…lead (lead): done, $0.03…x (general): done, $0.01"

  @UX10 @UX10.1 @fake @real
  Scenario: After Esc, one line says how many agents are still running
    Given the root has 2 running agents
    And the root is busy
    When the user presses Esc
    And 0.05 seconds pass
    Then what the user was told says "2 agents are still running" once

  @UX10 @UX10.2 @fake @real
  Scenario: After a restart the user is told at once, and the model with the next prompt
    Given the root has an idle agent "finished"
    And the root has delegated to "stopped"
    And the user writes "/agents stop stopped"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And Pi is killed
    When the user resumes the session
    Then what the user was told says "Interrupted, with no report: lead, lead > x."
    And the history of the root does not say "was interrupted"
    When the user writes "Where were we?"
    Then the conversation sent for the root says 'Where were we?…- "lead": its task "Do the job." was interrupted'

  @UX10 @UX10.2 @fake @real @extra
  Scenario: Neither the user nor the model is told again after a second restart
    Given the root has delegated to "lead" as "lead"
    And Pi is killed and the user resumes the session
    And the user writes "Where were we?"
    And the conversation sent for the root says 'Where were we?…- "lead": its task "Do the job." was interrupted'
    When the user quits and resumes the session
    And the user writes "And now?"
    Then the conversation sent for the root says "And now?"
    And the conversation sent for the root says "was interrupted" once
    And what the user was told is empty

  @UX10 @UX10.2
  Scenario: An agent that is interrupted a second time is pointed out again
    Given the root has delegated to "a"
    And the user quits
    And the user resumes the session
    And the user writes "Where were we?"
    And the user writes "@a go on"
    When the user quits
    And the user resumes the session
    Then what the user was told says "Interrupted, with no report: a."

  @UX10 @UX10.2
  Scenario: Neither a side chat nor the child of an agent that has since finished counts as interrupted
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the user resumes the session
    And the root has asked "lead" "Finish alone."
    And "lead" answers "Done."
    And the user says "Just between us." in the window of "lead"
    When the user quits
    And the user resumes the session
    Then what the user was told is empty

  @UX11
  Scenario: Other extensions hear each start and each end once
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And opening fails with "No such luck"
    And the root delegates to "refused"
    And the call fails with SUBAGENT_START_FAILED
    When the provider of "lead" fails with "Out of credit"
    Then other extensions have heard:
      | subagents:started  | {"name": "lead", "path": ["lead"], "role": "lead"}                          |
      | subagents:started  | {"name": "x", "path": ["lead", "x"], "role": "general"}                     |
      | subagents:finished | {"name": "x", "outcome": "aborted", "usage": {"cost": 0}}                   |
      | subagents:finished | {"name": "lead", "outcome": "failed", "usage": {"input": 1000, "cost": 0.01}} |
