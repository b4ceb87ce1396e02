Feature: Trust
  No file of a project is read, and none of its code runs, before somebody has said yes.

  @C01 @C01.1 @C01.3 @S13 @S13.1 @S13.2 @fake @real @changes-prompt
  Scenario: A project with only our files is read after a yes, and start-up does not wait for it
    Given the project "/work/app" has the role "local" with "description: From the project"
    When Pi starts
    Then the user is asked "Trust this folder…/work/app"
    When the user writes "Hello."
    Then the description of subagent for the root does not say "local"
    When the user chooses "Trust for this session"
    And the root has delegated to "a" as "local"
    Then the description of subagent for the root says "- local: From the project"
    And the only files under "/work/app" are ".pi/agents/local.md"
    And "/home/user/.pi/agent/trust.json" does not exist
    And "/work/app/.pi/subagents" does not exist

  @S13 @S13.1 @fake @real @extra
  Scenario: After a no, delegation works without the project's files, and the user is told once
    Given the project "/work/app" sets max_live_agents to "broken, if it were read"
    When Pi starts
    And the user chooses "Do not trust"
    And the root has delegated to "a"
    And the root has delegated to "b"
    Then what the user was told says "/work/app is not trusted" once
    And the user has been shown 1 dialog

  @S13 @S13.3 @fake @real @extra
  Scenario: A remembered yes is not asked again
    Given the project "/work/app" has the role "local" with "description: From the project"
    And Pi starts
    And the user chooses "Trust and remember, for Pi too"
    And "/home/user/.pi/agent/trust.json" exists
    When the user opens another session in a second window
    Then the root has delegated to "a" as "local"
    And the user has been shown 0 dialogs

  @S13 @S13.3 @fake @real
  Scenario: Folders with nothing to trust ask nothing
    Given the directory "/work/app/.pi/subagents"
    When the root has delegated to "a"
    Then the user has been shown 0 dialogs
    And what the user was told is empty

  @S13 @S13.1 @real @extra
  Scenario Outline: The command line and Pi's default policy decide without a question
    Given the project "/work/app" has the role "local" with "description: From the project"
    And Pi's settings include defaultProjectTrust "<policy>"
    And Pi is started with "<flag>"
    When the root delegates to "a" as "local"
    Then the calls end with <outcome>
    And the user has been shown 0 dialogs

    Examples:
      | policy | flag         | outcome              |
      | never  | --approve    | success              |
      | always | --offline    | success              |
      | never  | --offline    | AGENT_TYPE_NOT_FOUND |
      | always | --no-approve | AGENT_TYPE_NOT_FOUND |

  @C01 @C01.2 @A11 @A11.1 @real
  Scenario: A child in the root's directory gets the root's no
    Given the project "/work/app" has an extension that leaves the mark "/work/mark"
    And the user has refused to trust "/work/app"
    When the root has delegated to "a"
    Then "/work/mark" does not exist

  @C01 @C01.2 @real @extra
  Scenario: Code that appears in a folder which Pi trusted for being empty does not run in a child
    Given Pi starts
    And the project "/work/app" has an extension that leaves the mark "/work/mark"
    When the root has delegated to "a"
    Then "/work/mark" does not exist

  @C01 @C01.2 @C01.3 @A11 @A11.1 @real @extra
  Scenario: Another project's code runs only after the yes
    Given the trusted project "/work/app" allows "/work/b"
    And the project "/work/b" has an extension that leaves the mark "/work/mark"
    When the root delegates to "b" in "/work/b"
    And the user is asked "/work/b"
    And the user cancels
    Then the call fails with PROJECT_NOT_TRUSTED saying "/work/b"
    And "/work/mark" does not exist
    When the root delegates to "b" in "/work/b"
    And the user chooses "Trust for this session"
    Then the call succeeds
    And "/work/mark" exists
    And the only files under "/work/b" are ".pi/extensions/mark.ts"

  @C01 @C01.1
  Scenario: Two calls share one question, and nothing is read before its answer
    Given the trusted project "/work/app" allows "/work/b"
    And the project "/work/b" has the role "insider" with "description: Knows B"
    When the root makes these calls in one turn:
      | subagent | {"name": "x", "prompt": "Go.", "cwd": "/work/b"} |
      | subagent | {"name": "y", "prompt": "Go.", "cwd": "/work/b"} |
    And the user chooses "Do not trust"
    Then the calls end with PROJECT_NOT_TRUSTED, PROJECT_NOT_TRUSTED
    And the user has been shown 1 dialog
    And nothing under "/work/b" has been read

  @A11 @A11.2 @real
  Scenario: With nobody to ask, the answer is no
    Given the trusted project "/work/app" allows "/work/b"
    And the project "/work/b" has an extension that leaves the mark "/work/mark"
    When the user runs pi with "-p" and a prompt
    And the root delegates to "b" in "/work/b"
    Then the call fails with PROJECT_NOT_TRUSTED
    And "/work/mark" does not exist
