Feature: A report has arrived only if the conversation has it now
  What counts is the branch of the conversation that the user is on.

  Background:
    Given the probe extension is installed

  @REC02 @REC02.3 @fake @real @changes-history
  Scenario: Going back to before the task was given leaves nothing missing
    Given the user writes "Hello."
    And the root has an idle agent "a"
    When the user goes back with /tree to just before "Hello."
    And the user writes "Start again."
    And the user writes "/agents continue"
    Then the conversation sent for the root does not say "never reached you"
    And what the user was told says "There is nothing to continue"

  @REC02 @REC02.1
  Scenario: The report of a continued task is missed while the first call is in view
    Given the root has delegated to "a"
    And the user quits
    And the user resumes the session
    And the user writes "What happened?"
    And the user writes "/agents continue"
    And "a" answers "Found it."
    When the user goes back with /tree to just before "What happened?"
    And the user writes "/agents continue"
    Then the root has 2 reports from "a"

  @REC02 @REC02.4 @fake @real @newest-pi
  Scenario: A report that Pi could not write is told, and handed over once there is room
    Given the root has delegated to "a"
    And the history of the root is made unwritable
    When "a" answers "Found it."
    Then what the user was told says "Ended, but the report never arrived: a."
    When the history of the root is made writable again
    And the user writes "/agents continue"
    Then the root is given a report from "a" saying "Found it."

  @END02 @END02.1
  Scenario: A task that was cut off before its first message is named, even after its agent has had another
    Given input is paused
    And the root delegates to "a"
    And Pi is killed
    And input resumes
    And the user resumes the session
    When the user says "Between us." in the window of "a"
    And "a" answers "Agreed."
    And the user writes "Any news?"
    Then the conversation sent for the root says '- "a": its task "Do the job." was interrupted' once

  Rule: The user goes back with /tree to a message that they wrote while the agent was at work

    Background:
      Given the root has delegated to "a"
      And the user writes "Use tabs."
      And "a" has reported "Found it."
      And the user goes back with /tree to just before "Use tabs."

    @REC02 @REC02.1 @fake @real @changes-history
    Scenario: The user and the model are told, and /agents continue hands the report over
      Then what the user was told says "Ended, but the report never arrived: a."
      When the user writes "Use spaces."
      Then the conversation sent for the root says 'never reached you…- "a"'
      When the user writes "/agents continue"
      Then the root is given a report from "a" saying "Found it."

    @REC02 @REC02.1 @fake @real @changes-history
    Scenario: The window does not take its own hand-over for another Pi at work
      When the user writes "/agents continue"
      Then the root is given a report from "a" saying "Found it."
      And what the user was told does not say "another Pi"

    @REC02 @REC02.2 @fake @real @changes-history
    Scenario: Each branch is told once, and is handed the report once
      Given the user writes "Use spaces."
      And the user writes "/agents continue"
      And the user writes "/agents continue"
      And the user writes "Thank you."
      Then the conversation sent for the root says "Found it." once
      And the conversation sent for the root says "never reached you" once
      When the user goes back with /tree to just before "Use spaces."
      And the user writes "/agents continue"
      Then the conversation sent for the root says "Found it." once
      And the root has 3 reports from "a"
