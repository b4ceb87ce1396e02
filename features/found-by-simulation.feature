Feature: Races that the simulation found

  @END01 @END01.2 @real
  Scenario: A task is counted once, though a second window took it for cut off while the first stalled
    Given the probe extension is installed
    And the root has delegated to "a"
    And work is paused
    And "a" calls work with {}
    And the window stalls until its lock is stale
    And the user opens the same session in a second window
    And the user quits
    When the user turns to the first window
    And work resumes
    And Pi is sent SIGCONT
    And the user quits
    And the user resumes the session
    Then the children add 1 cents to Pi's totals, if this Pi can record that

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
