@real
Feature: Installing the package
  However Pi installs it, the package works outside the checkout and without its dev dependencies.

  @S12
  Scenario Outline: Installed from <source>, it delegates with its built-in roles
    Given the package is installed with "pi install" from <source>
    And the file "/work/app/note.txt" holds "swordfish"
    When the root has delegated to "doer"
    And the root has delegated to "scout" as "explore"
    Then the tools of "doer" include bash
    And the tools of "scout" exclude bash
    When "scout" calls read with path "note.txt"
    Then the result says "swordfish"
    When "scout" answers "It says swordfish."
    Then the root is given a report from "scout" saying "completed…It says swordfish."
    And the installed package has its dependencies and none of its dev dependencies

    Examples:
      | source      |
      | a directory |

    @extra
    Examples:
      | source             |
      | the packed tarball |
      | a local Git URL    |
