@SAFE02 @real
Feature: A path means what it means to Pi's tool
  Pi 1.11 keeps a leading @ and Unicode spaces in a path, and earlier versions drop them. The worktree guard and the
  evidence ask the running Pi which file a call is about.

  @SAFE02.1 @newest-pi @extra
  Scenario: A checkout with an ideographic space in its name is guarded, however a path spells it
    Given "/work/app/会議　メモ" is a Git repository in which "README.md" and "it’s.txt" are committed
    And Pi is started in "/work/app/会議　メモ"
    And "/work/alias" is a symlink to "/work/app/会議　メモ"
    And the root has delegated to "a" as "implement"
    When "a" writes "Stray" to the file "/work/app/会議　メモ/README.md"
    Then the result says "/work/app/会議　メモ/README.md is in a checkout that is not yours"
    When "a" calls edit with {"path": "~/../../work/app/会議　メモ/README.md", "edits": [{"oldText": "Original", "newText": "Stray"}]}
    Then the result says "not yours"
    When "a" writes "Stray" to the file "/work/alias/README.md"
    Then the result says "not yours"
    When "a" runs "ln -s '/work/app/会議　メモ/README.md' it’s-linked"
    And "a" calls edit with {"path": "it's-linked", "edits": [{"oldText": "Original", "newText": "Stray"}]}
    Then the result says "not yours"
    And the file "/work/app/会議　メモ/README.md" says "Original"

  @SAFE02.1 @oldest-pi
  Scenario: A Pi that turns an ideographic space into a plain one cannot reach the checkout that way
    Given "/work/app/a b" is a Git repository in which "README.md" and "note.txt" are committed
    And Pi is started in "/work/app/a b"
    And the root has delegated to "a" as "implement"
    When "a" writes "Stray" to the file "/work/app/a　b/README.md"
    Then the result says "/work/app/a b/README.md is in a checkout that is not yours"

  @SAFE02.2
  Scenario: A path that cannot be followed is refused
    Given "/work/app" is a Git repository in which "README.md" and "note.txt" are committed
    And the root has delegated to "a" as "implement"
    When "a" writes "Stray" to the file "file://elsewhere/README.md"
    Then the result says "It is not clear which file that is…Use a plain path in /home/user/.pi/agent/subagents/worktrees/"

  @SAFE02.3
  Scenario Outline: The evidence names the files that were really changed
    Given the file "/work/app/it’s.txt" holds "Original"
    And "/work/alias" is a symlink to "/work/app"
    And the root has delegated to "a"
    When "a" writes "New" to the file "@types/a.d.ts"
    And "a" writes "New" to the file "a　b.txt"
    And "a" writes "New" to the file "/work/alias/aliased.txt"
    And "a" calls edit with {"path": "<typed>", "edits": [{"oldText": "Original", "newText": "Changed"}]}
    And "a" answers "Done."
    Then the root is given a report from "a"
    And the report's details include evidence.filesChanged listing "<first>", "<second>", "aliased.txt", "it’s.txt"
    And "/work/app/<first>" exists
    And "/work/app/<second>" exists

    @newest-pi
    Examples:
      | typed    | first         | second   |
      | it's.txt | @types/a.d.ts | a　b.txt |

    @oldest-pi
    Examples:
      | typed     | first        | second  |
      | @it’s.txt | types/a.d.ts | a b.txt |
