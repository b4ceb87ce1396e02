@real
Feature: An agent in a worktree runs its own code
  Nothing that it inherits or is given leads back into the user's checkout.

  Background:
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user runs "printf 'node_modules\n.env\n.venv\n' > .git/info/exclude; ln -s /work/app /work/alias"

  @LAND06 @LAND06.1
  Scenario Outline: An active Python environment <where> is withheld from the shell and from verify, and both are told
    Given these files:
      | <venv>/lib/python3.12/site-packages/app.pth | /work/app/lib                     |
      | <venv>/bin/run-tests                        | echo The code of the user passes. |
    And the user runs "chmod +x <venv>/bin/run-tests"
    And Pi's environment sets VIRTUAL_ENV to "<venv>"
    And Pi's environment sets PATH to "<venv>/bin:/usr/bin:/bin"
    And the user has the role "writer" with "isolation: worktree\nverify: echo [$VIRTUAL_ENV] > /work/seen"
    And the root has delegated to "a" as "writer"
    Then the conversation sent for "a" says "<venv> is not active in the worktree…can make its own"
    When "a" runs "echo [$VIRTUAL_ENV]; run-tests"
    Then the result says "[]…command not found"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "<venv> is not active…worktree_setup"
    And the file "/work/seen" says "[]"
    And the report's details include evidence.failedCommands listing "echo [$VIRTUAL_ENV]; run-tests"

    Examples:
      | where           | venv            |
      | in the checkout | /work/app/.venv |

    @extra
    Examples:
      | where                               | venv       |
      | elsewhere, with an editable install | /work/venv |

  @LAND06 @LAND06.1 @LAND06.2 @extra
  Scenario: A Python environment that is copied is active, and leads to the worktree
    Given the file "/work/app/.venv/lib/python3.12/site-packages/app.pth" holds "/work/app/lib"
    And the file "/work/app/.worktreeinclude" holds ".venv"
    And Pi's environment sets VIRTUAL_ENV to "/work/alias/.venv"
    And the root has delegated to "a" as "implement"
    When "a" runs "echo Own > lib/code.txt; cat $(cat $VIRTUAL_ENV/lib/*/*/app.pth)/code.txt"
    Then the result says "Own"
    And the conversation sent for "a" does not say "is not active"

  @LAND06 @LAND06.2
  Scenario: A PATH entry, a copied shim and a link through an alias all lead into the worktree
    Given the file "/work/app/node_modules/.bin/show" holds "cat /work/app/lib/code.txt"
    And the user runs "chmod +x node_modules/.bin/show; ln -s /work/alias/lib node_modules/own"
    And Pi's environment sets PATH to "/work/alias/node_modules/.bin:/usr/bin:/bin"
    And the root has delegated to "a" as "implement"
    When "a" runs "echo Own > node_modules/own/code.txt; show"
    Then the result says "Own"
    And the checkout is as it was committed

  @LAND06 @LAND06.3
  Scenario: What the user has changed is copied again for the next task, and nothing else is
    Given these files:
      | /work/app/.env                      | OLD=1        |
      | /work/app/node_modules/dep/index.js | A dependency |
    And the root has delegated to "a" as "implement"
    And "a" runs "echo Installed > node_modules/its.js" and answers "Done."
    And the root is given a report from "a"
    When the file "/work/app/.env" holds "NEW=1"
    And the root has asked "a" "Again."
    And "a" runs "cat .env node_modules/its.js"
    Then the result says "NEW=1…Installed"
    When "a" answers "Done twice."
    And the root is given a report from "a" saying "Done twice.…copied again: .env"
    And the user runs "rm .env; mkdir node_modules/new; touch node_modules/new/index.js"
    And the root has asked "a" "Once more."
    And "a" runs "ls node_modules/new .env"
    Then the result says:
      | index.js     |
      | No such file |
