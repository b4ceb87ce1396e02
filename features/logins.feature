Feature: A login survives
  A subscription's refresh token works once. If a process ends between spending it and saving the next one, the user is
  logged out. So nothing ends an agent, its process or Pi until that token is saved, though a refresh may take 15 seconds.

  Background:
    Given Pi's settings include extensions listing "/home/package/test/fixtures/subscription.ts"
    And the file "/home/user/.pi/agent/auth.json":
      """
      {"subscription": {"type": "oauth", "access": "expired", "refresh": "first-token", "expires": 1}}
      """
    And the user has the role "inside" with "model: subscription/plan"
    And the user has the role "apart" with "model: subscription/plan\nisolation: process"
    And refreshing is paused

  @SAFE01 @SAFE01.1 @real @main
  Scenario Outline: A quit waits for the refresh of an agent that runs <role>
    Given the root delegates to "a" as "<role>"
    And something has reached refreshing
    When the user starts to quit
    And 7 seconds pass
    And 7 seconds pass
    And refreshing resumes
    Then Pi exits with status 0
    And the file "/home/user/.pi/agent/auth.json" says "after-first-token"

    Examples:
      | role   |
      | inside |
      | apart  |

  @SAFE01 @SAFE01.2 @real
  Scenario Outline: The refresh of a stopped agent that ran <role> is saved, even if the user leaves at once
    Given the root delegates to "a" as "<role>"
    And something has reached refreshing
    When the user starts to stop every agent
    And 11 seconds pass
    And the user starts to quit
    And refreshing resumes
    Then Pi exits with status 0
    And the file "/home/user/.pi/agent/auth.json" says "after-first-token"

    Examples:
      | role   |
      | inside |
      | apart  |

  @SAFE01 @SAFE01.3 @real @extra
  Scenario Outline: An agent that runs <role> is detached in mid-refresh, and goes on with the new token
    Given the user sets on_quit to "detach"
    And the root delegates to "a" as "<role>"
    And something has reached refreshing
    When the user starts to quit
    And 7 seconds pass
    And 7 seconds pass
    And refreshing resumes
    Then Pi exits with status 0
    And the file "/home/user/.pi/agent/auth.json" says '"after-first-token"'
    When "a" answers "Done."
    Then "a" sends the key "fresh"

    Examples:
      | role   |
      | inside |
      | apart  |

  @SAFE01 @SAFE01.3 @real
  Scenario: A detached Pi that reaches its time limit waits for a refresh
    Given the user sets on_quit to "detach", max_live_agents to 1 and max_queued_tasks to 1
    And the root has delegated to "first"
    And the root delegates to "a" as "inside"
    And the user quits
    And "first" answers "Done."
    And something has reached refreshing
    When 3600 seconds pass
    And refreshing resumes
    Then the detached Pi is gone
    And the file "/home/user/.pi/agent/auth.json" says "after-first-token"

  @SAFE01 @SAFE01.4 @real
  Scenario: When Pi is killed, an agent's process saves its token before it ends, and calls no model
    Given the root delegates to "a" as "apart"
    And something has reached refreshing
    When Pi is killed
    And refreshing resumes
    Then the file "/home/user/.pi/agent/auth.json" says "after-first-token"
    And "a" has made 0 model calls
