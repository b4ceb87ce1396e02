@S12 @real
Feature: Installing the package
  However Pi installs it, the package works outside the checkout and without its dev dependencies.

  Scenario Outline: Installed from <source>, it delegates with its built-in roles
    Given the package is installed with "pi install" from <source>
    When the installed package is asked to have a "general" and an "explore" subagent read a file
    Then the installed package reports what each subagent read
    And the installed package offers "bash" to "general" but not to "explore"
    And the installed package has its dependencies and none of its dev dependencies

    Examples:
      | source             |
      | a directory        |
      | the packed tarball |
      | a local Git URL    |
