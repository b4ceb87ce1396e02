Feature: What is shown is what is stored

  Background:
    Given the probe extension is installed
    And the user sets toolset to "full"
    And the user has the role "lead" with "allowSubagents: true"

  @REC05 @REC05.1
  Scenario Outline: Agents that ended while the disk <fault> show as interrupted after a restart, and all go on
    Given the root has delegated to "a"
    And the root has delegated to "b"
    And the disk <fault>
    And the provider of "a" fails with "No space left on device"
    And "b" answers "Half done."
    And the disk works again
    And Pi is killed
    And the user resumes the session
    And the user writes "/agents"
    And what the user was told says "Agents: 2 interrupted"
    When the user writes "/agents continue"
    Then what the user was told says "Continuing a, b."

    Examples:
      | fault        |
      | is full      |
      | is read-only |

  @REC05 @REC05.1 @real
  Scenario: An agent whose ending reached neither its history nor its parent's file goes on after a restart
    Given the root has delegated to "a"
    And the history of "a" is made unwritable
    And "/home/user/.pi/agent/subagents/sessions" is renamed
    And "a" answers "Half done."
    And the root is given a report from "a"
    And the user quits
    And the user runs "cd /home/user/.pi/agent/subagents && rm -rf sessions && mv sessions-renamed sessions"
    And the history of "a" is made writable again
    And the user resumes the session
    When the user writes "/agents continue"
    Then "a" is calling its model

  @REC05 @REC05.1
  Scenario: A child that its lead was told of, and left, shows as stopped
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the user resumes the session
    When the root has asked "lead" "Go on without x."
    And the user writes "/agents"
    Then what the user was told says "x (general): stopped"

  @REC05 @REC05.1
  Scenario: A child that could not go on with its lead is taken up while the lead works, and is stopped once it is done
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" has delegated to "y"
    And the user quits
    And the user's subagent settings are max_live_agents 2
    And the user resumes the session
    And the user writes "/agents continue"
    And "lead > x" answers "Done."
    When the user writes "/agents continue"
    Then "lead > y" is calling its model

  @REC05 @REC05.1
  Scenario: A child that could not go on shows as stopped once its lead is done
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the user's subagent settings are max_live_agents 1
    And the user resumes the session
    And the user writes "/agents continue"
    When "lead" answers "Done without x."
    And the user writes "/agents"
    Then what the user was told says "Agents: 1 done · 1 stopped"

  @REC05 @REC05.2 @real
  Scenario: A session whose only input was @role can be resumed after a kill
    Given the user writes "@general Count the files."
    And "general" is calling its model
    And Pi is killed
    When the user resumes the session
    Then what the user was told says "Interrupted, with no report: general."
    When the user writes "/agents continue"
    And "general" answers "Seven."
    Then the root is given a report from "general" saying "Seven."

  @REC05 @REC05.2 @real @main
  Scenario: A session whose only input was @role goes on in its one file
    Given the user writes "@general Count the files."
    When "general" answers "Seven."
    Then the root is given a report from "general" saying "Seven."
    And the history of the root says '"type":"session"' once

  @REC05 @REC05.3 @fake @real
  Scenario: A steer that is refused leaves the model as it was
    Given the root has delegated to "a"
    When the root steers "a" with "[consume]" and model "small"
    Then the call fails with STEER_NOT_QUEUED
    When "a" runs "true"
    Then "a" uses the model "large" with thinking medium

  @REC05 @REC05.3 @fake @real @process
  Scenario: A steer whose model is refused is not queued
    Given the root has delegated to "a"
    When the root steers "a" with "Turn." and model "gigantic"
    Then the call fails with MODEL_UNAVAILABLE
    When "a" runs "true"
    Then the conversation sent for "a" does not say "Turn."

  @REC05 @REC05.3 @real
  Scenario: An ask that is refused after its model was chosen leaves the model as it was
    Given the root has an idle agent "a"
    And the user has the extension "broken.ts":
      """
      export default (pi) => pi.on("session_start", () => { throw new Error("No start"); });
      """
    And the root calls ask_subagent with name "a", prompt "Again." and model "small"
    And the call fails with SUBAGENT_START_FAILED
    And "/home/user/.pi/agent/extensions/broken.ts" is deleted
    When the root has asked "a" "Again."
    Then "a" uses the model "large" with thinking medium

  @REC05 @REC05.3
  Scenario: An ask of an interrupted lead that is refused leaves its children to be continued
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And Pi is killed
    And the user resumes the session
    And opening fails with "No start"
    And the root asks "lead" "Go on without x."
    And the call fails with SUBAGENT_START_FAILED
    When the user writes "/agents continue"
    Then "lead > x" is calling its model
    And the conversation sent for "lead" does not say "never reached you"

  @REC06 @REC06.1 @real
  Scenario: /agents clean leaves the agents of a session that was moved, and says where it is
    Given the root has an idle agent "a"
    And the user starts a new session
    And the previous session's file is moved to another folder
    When the user writes "/agents clean"
    Then what the user was told says "The agents of /home/user/.pi/agent/sessions/….jsonl stay: it was moved to …/archive/"
    And what the user was told says "There is nothing to clean."

  @REC06 @REC06.2 @real
  Scenario: /agents clean gives the recorded path of a session that it cannot find
    Given the root has an idle agent "a"
    And the user starts a new session
    And the previous session's file is deleted
    When the user writes "/agents clean"
    Then what the user was told says "whose session file was not found…/work/app: a…/home/user/.pi/agent/sessions/….jsonl"
    And what the user was told does not say "gone"

  @REC06 @REC06.3 @fake @real
  Scenario: An agent whose folder has moved names the old path and two remedies, which both work
    Given the trusted project "/work/app" allows "/work/lib"
    And the root has an idle agent "a" in "/work/lib"
    And "/work/lib" is renamed
    When the root asks "a" "Again."
    Then the call fails with CWD_NOT_FOUND saying "/work/lib does not exist…Create a new subagent…/subagents/histories/…move the folder back"
    And the result does not say "Use one of"
    And the root has delegated to "b"
    When the directory "/work/lib"
    Then the root has asked "a" "Again."
