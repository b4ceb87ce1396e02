Feature: What an agent has not read is kept for it
  A prompt or a confirmed steer stays stored until the agent has read it. Whatever starts the agent next hands it over.

  Background:
    Given the probe extension is installed
    And the user sets toolset to "full" and max_live_agents to 1

  @REC01 @REC01.2
  Scenario Outline: An ask brings the queued task and its steer after <ending>
    Given the root has delegated to "first"
    And the root delegates "Count the files." to "second"
    And the user writes "@second Skip the tests."
    And <step>
    And the user resumes the session
    When the root has asked "second" "Carry on."
    Then the conversation sent for "second" says "Count the files.…Skip the tests.…Carry on."

    @fake @real
    Examples:
      | ending | step         |
      | a kill | Pi is killed |

    Examples:
      | ending | step           |
      | a quit | the user quits |

  @REC01 @REC01.3 @fake @real @process
  Scenario: A steer that was confirmed just before a kill is read after /agents continue
    Given the root has delegated to "a"
    And the user writes "@a Keep the table."
    And what the user was told says "Your steer is queued."
    And Pi is killed
    And the user resumes the session
    When the user writes "/agents continue"
    Then the conversation sent for "a" says "Do the job.…Your task was cut off…Keep the table."

  @REC01 @REC01.3
  Scenario: A steer that was read before a kill is not given again
    Given the root has delegated to "a"
    And the user writes "@a Keep the table."
    And "a" runs "true"
    And Pi is killed
    And the user resumes the session
    When the user writes "/agents continue"
    Then the conversation sent for "a" says "Keep the table." once

  @REC01 @REC01.3
  Scenario: A steer that cannot be stored is refused, and the agent is not given it
    Given the root has delegated to "a"
    And the disk is full
    When the root steers "a" with "Keep the table."
    Then the call fails with STORE_ERROR
    When the disk works again
    And "a" runs "true"
    Then the conversation sent for "a" does not say "Keep the table."

  @REC01 @REC01.2
  Scenario: An unread task outlasts a second task that was not read either, and a refused ask
    Given the root has delegated to "first"
    And the root delegates "Count the files." to "second"
    And Pi is killed
    And the user resumes the session
    And opening fails with "No start"
    And the root asks "second" "Refused."
    And the call fails with SUBAGENT_START_FAILED
    And the root has asked "first" "Go on."
    And the root asks "second" "Count the folders too."
    And the user quits
    And the user resumes the session
    When the root has asked "second" "Carry on."
    Then the conversation sent for "second" is:
      """
      You are the subagent "second".

      Count the files.

      Count the folders too.

      Carry on.
      """

  @REC01 @REC01.4
  Scenario: A task that somebody stopped before it was read comes with a warning
    Given the root has delegated to "first"
    And the root delegates "Delete the files." to "second"
    And the user writes "/agents stop all"
    When the root has asked "second" "Count the files."
    Then the conversation sent for "second" says "Delete the files.…was stopped before you read it…Count the files."

  @REC01 @REC01.4
  Scenario: A queued task that ended with its stopped lead comes with the warning too
    Given the user sets max_live_agents to 2
    And the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "first"
    And "lead" delegates "Delete the files." to "second"
    And the root stops "lead"
    And the root has asked "lead" "Delete nothing."
    When "lead" asks "second" "Count the files."
    Then the conversation sent for "lead > second" says "Delete the files.…was stopped before you read it…Count the files."

  @REC01 @REC01.4
  Scenario: A private question does not set off the task that the agent never read
    Given the root has delegated to "first"
    And the root delegates "Delete the files." to "second"
    And the user quits
    And the user resumes the session
    When the user says "Are you there?" in the window of "second"
    Then the conversation sent for "second" says "Delete the files.…was stopped before you read it…Are you there?"

  @REC01 @REC01.3
  Scenario Outline: After a kill, the report still says that the user <did>
    Given <before>
    And the user writes "@general Keep the table."
    And Pi is killed
    And the user resumes the session
    And the user writes "/agents continue"
    When "general" answers "Done."
    Then the root is given a report from "general" saying "The user <did>…Keep the table."

    Examples:
      | did               | before                              |
      | wrote to it       | the root has delegated to "general" |
      | gave it this task | the user writes "Hello."            |

  @REC01 @REC01.1
  Scenario: A task that had begun, and that a cap kept from going on, is continued once the cap is raised
    Given the user's subagent settings are toolset "full"
    And the root has delegated to "first" and "second"
    And "second" runs "true"
    And the user quits
    And the user sets max_live_agents to 1 and max_session_cost to 0.02
    And the user resumes the session
    And the user writes "/agents continue"
    And "first" answers "Done."
    And the root is given a report from "second" saying "It was not started"
    And the user's subagent settings are toolset "full"
    And the user writes "/reload"
    When the user writes "/agents continue"
    Then "second" is calling its model

  @REC01 @REC01.1
  Scenario: A task whose time ran out while its worktree was prepared starts with its whole time
    Given the user has the role "brief" with "isolation: worktree\ntimeoutMs: 5000"
    And preparing is paused
    And the root delegates "Count the files." to "a" as "brief"
    And 6 seconds pass
    And preparing resumes
    And the root is given a report from "a" saying "time limit"
    When the user writes "/agents continue"
    And 4 seconds pass
    And "a" answers "Seven."
    Then the root is given a report from "a" saying "completed…Seven."
    And the report does not say "cut off"

  @REC01 @REC01.4
  Scenario: A task that an input hook consumed is not given again
    Given the root delegates "[consume] Count the files." to "a"
    And the root is given a report from "a" saying "consumed the task"
    When the root has asked "a" "Count the folders."
    Then the conversation sent for "a" does not say "Count the files."

  Rule: A cap kept a queued task from starting, and the user has raised the cap

    Background:
      Given the user sets max_session_cost to 0.01
      And the root has delegated to "first"
      And the root delegates "Count the files." to "second"
      And "first" answers "Done."
      And the root is given a report from "second" saying "It was not started"
      And the user's subagent settings are toolset "full" and max_live_agents 1
      And the user writes "/reload"

    @REC01 @REC01.1 @fake @real
    Scenario: /agents continue starts the task
      When the user writes "/agents continue"
      Then what the user was told says "Continuing second."
      And the conversation sent for "second" is:
        """
        You are the subagent "second".

        Count the files.
        """

    @REC01 @REC01.2 @fake @real
    Scenario: An ask comes after the task that was never read, and a later ask does not repeat that task
      When the root has asked "second" "Carry on."
      Then the conversation sent for "second" says "Count the files.…Carry on."
      When "second" answers "Seven."
      And the root has asked "second" "And the folders?"
      Then the conversation sent for "second" says "Count the files." once
