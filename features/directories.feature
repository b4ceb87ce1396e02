Feature: Directories
  A child works in its caller's directory, or in one that the caller's own project lists exactly.

  Background:
    Given the directory "/work/lib/src"
    And the directory "/work/lib-other"
    And the directory "/home/user/notes"
    And the file "/work/file.txt" holds "text"
    And "/work/link" is a symlink to "/work/lib"
    And the trusted project "/work/app" allows "/work/lib"

  Scenario Outline: Any other cwd is refused
    When the root delegates to "a" in "<cwd>"
    Then the call fails with <code> saying "Use one of: /work/app, /work/lib"
    And the store holds 0 histories

    @CWD02
    Examples: Relative
      | cwd    | code             |
      | ../lib | INVALID_ARGUMENT |

    @CWD03
    Examples: Unexpanded
      | cwd           | code             |
      | ~/notes       | INVALID_ARGUMENT |
      | $HOME/notes   | INVALID_ARGUMENT |
      | ${HOME}/notes | INVALID_ARGUMENT |

    @CWD06 @CWD06.2
    Examples: Below an allowed one
      | cwd           | code            |
      | /work/lib/src | CWD_NOT_ALLOWED |

    @CWD08
    Examples: Near an allowed one
      | cwd             | code              |
      | /work/lib-other | CWD_NOT_ALLOWED   |
      | /work/lib/..    | CWD_NOT_ALLOWED   |
      | /work/nowhere   | CWD_NOT_FOUND     |
      | /work/file.txt  | CWD_NOT_DIRECTORY |

  @CWD06 @CWD06.1 @CWD07
  Scenario Outline: An allowed directory matches however it is spelt
    When the root delegates to "a" in "<cwd>"
    Then the result's details include ok true and cwd "/work/lib"

    Examples:
      | cwd        |
      | /work/lib  |
      | /work/lib/ |
      | /work/link |

  @CWD04 @TOOL02 @TOOL03
  Scenario Outline: Entries are expanded, and the description shows them canonical
    Given the project "/work/app" sets external_directory to a list of "<entry>", "/work/link/"
    When the user writes "Hello."
    Then the description of subagent for the root says "Your cwd: /work/app\nExternal directories: /home/user/notes, /work/lib\n"
    And the root has delegated to "a" in "/home/user/notes"

    Examples:
      | entry         |
      | ~/notes       |
      | $HOME/notes   |
      | ${HOME}/notes |

  @CWD05
  Scenario Outline: A bad entry is named, and nothing falls back
    Given the project "/work/app" sets external_directory to a list of "<entry>"
    When the root delegates to "a"
    Then the call fails with INVALID_CONFIG saying '/work/app/.pi/subagents/setting.json: "external_directory" entry "<entry>" <cause>'

    Examples:
      | entry          | cause              |
      | ../lib         | must be absolute   |
      | $PWD/lib       | must be absolute   |
      | ~other/notes   | must be absolute   |
      | /work/nowhere  | does not exist     |
      | /work/file.txt | is not a directory |

  @H02 @H02.1 @H02.2 @fake @real @changes-prompt
  Scenario: An ask returns to the history's directory, if that is still allowed
    Given the root has an idle agent "a" in "/work/lib"
    When the root has asked "a" "Again."
    Then the result's details include cwd "/work/lib"
    When the user quits
    And the project "/work/app"'s subagent settings are {}
    And the user resumes the session
    And the root asks "a" "Once more."
    Then the call fails with CWD_NOT_ALLOWED
    And the store has "a" as interrupted

  @H02 @H02.1 @real @changes-prompt @extra
  Scenario: An ask follows the header, since nothing else records the directory
    Given the root has an idle agent "a"
    And the user runs "sed -i '1s,/work/app,/work/lib,' /home/user/.pi/agent/subagents/histories/*"
    When the root has asked "a" "Where are you?"
    And "a" runs "pwd"
    Then the result says "/work/lib"
