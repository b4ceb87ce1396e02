Feature: Races that the simulation found

  @END01 @END01.2 @real
  Scenario: A window that wakes does not count a task that another has counted as cut off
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
    And the provider of "a" fails with "Out of credit"
    And the user quits
    And the user resumes the session
    Then the children add 1 cents to Pi's totals, if this Pi can record that
