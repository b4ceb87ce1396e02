Feature: Damaged files
  A refusal names the file, what is wrong with it and what to do. The file is left as it was.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"

  @H03 @H03.3
  Scenario Outline: A refused history says what is wrong with it
    Given the root has an idle agent "a"
    When the history of "a" is <damage>
    And the root asks "a" "Again."
    Then the call fails with SESSION_HISTORY_UNAVAILABLE saying ".jsonl: <cause>. It was left as it is."
    And the error names that file, which is left as it was

    Examples:
      | damage                                            | cause                         |
      | emptied                                           | it is empty or has no header  |
      | stripped of its header                            | it is empty or has no header  |
      | edited from '"type":"session"' to '"type":"note"' | it is empty or has no header  |
      | edited from '"cwd":"/work/app"' to '"cwd":null'   | it is empty or has no header  |
      | given another session's id                        | it belongs to another session |
      | given a second header                             | a line is damaged or missing  |
      | given a line that is no entry                     | a line is damaged or missing  |
      | replaced by a symlink                             | it is a symlink or not a file |

  @R03 @R03.1 @C02 @C02.2
  Scenario Outline: A refused parent file says what is wrong with it
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the file of "lead" is <damage>
    When the user resumes the session
    And the root delegates to "new"
    Then the call fails with STORE_ERROR saying '.json <cause>. Nothing was changed.'
    And the error names that file, which is left as it was

    Examples:
      | damage                           | cause                        |
      | replaced by a symlink            | is a symlink or not a file   |
      | given no parent                  | belongs to another session   |
      | given a child with no id         | has a damaged entry for "x"  |
      | given a child with no history    | has a damaged entry for "x"  |
      | given a child with half a branch | has a damaged entry for "x"  |

  @C02 @C02.3
  Scenario: A root's file that this window has used is missed when it goes, even while no agent runs
    Given the root has an idle agent "a"
    And the file of the root is deleted
    When the root delegates to "b"
    Then the call fails with STORE_ERROR saying "is missing"
    And the store holds 0 parent files

  @C02 @C02.3
  Scenario: A root's file that this window has only read is missed when it goes
    Given the root has an idle agent "a"
    And the user opens the same session in a second window
    And the root asks "nobody" "Hello?"
    And the call fails with SUBAGENT_NOT_FOUND
    And the file of the root is deleted
    When the root delegates to "b"
    Then the call fails with STORE_ERROR saying "is missing"

  @C02 @C02.1
  Scenario: A store that cannot be read is not taken for an empty one
    Given the root has an idle agent "a"
    And the disk is unreadable
    When the root delegates to "b"
    Then the call fails with STORE_ERROR saying "EACCES…the folder's permissions"
    When the disk works again
    Then the root has asked "a" "Again."

  @D05 @D05.1
  Scenario: A symlink in place of the histories' directory is refused, with the remedy
    Given the directory "/work/elsewhere"
    And "/home/user/.pi/agent/subagents/histories" is a symlink to "/work/elsewhere"
    When the root delegates to "a"
    Then the call fails with STORE_ERROR saying "/subagents/histories is a symlink or not a directory. Replace it with a real directory."
    And the only files under "/work/elsewhere" are nothing

  @D05 @D05.3
  Scenario: The store's directories are private
    When the root has delegated to "a"
    Then "/home/user/.pi/agent/subagents" has the mode 700
    And "/home/user/.pi/agent/subagents/histories" has the mode 700

  @END01 @END01.3
  Scenario Outline: An ending that cannot be read is never shown as a success
    Given the root has an idle agent "a"
    And the user quits
    And the history of "a" is edited from '<from>' to '<to>'
    When the user resumes the session
    And the user writes "/agents"
    Then what the user was told says "a (general): idle"

    Examples:
      | from                  | to                  |
      | "outcome":"completed" | "outcome":"perfect" |
      | "cost":0.01           | "cost":"little"     |
      | "provider":"scripted" | "provider":null     |
      | subagent-task-ended   | another-extension   |
