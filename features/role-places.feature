Feature: Roles where people keep them
  Roles also come from listed folders and from packages, and one role can start from another.

  @SET01 @SET01.1
  Scenario: A listed folder is read with its subfolders, less what is no role
    Given the user sets role_dirs to a list of "~/kit"
    And the file "/home/user/kit/plain.md" holds "Be plain."
    And the file "/home/user/kit/categories/01-core/designer.md" holds "---\ndescription: Designs\n---\nDesign."
    And the file "/home/user/kit/CONTRIBUTING.md" holds "# Stray"
    And the file "/home/user/kit/CATALOG.md" holds "# Stray"
    And the file "/home/user/kit/plain_README.md" holds "# Stray"
    And the file "/home/user/kit/docs/stray.md" holds "# A document"
    And the file "/home/user/kit/plugins/web/commands/stray.md" holds "---\ndescription: A command\n---\nGo."
    And the file "/home/user/kit/plugins/web/skills/css/stray.md" holds "---\ndescription: A skill\n---\nGo."
    When the root has delegated to "a" as "designer"
    Then the system prompt of "a" says "Design."
    And the description of subagent for the root says "- plain (can run commands)\n- designer: Designs (can run commands)\nYour cwd"
    And the description of subagent for the root does not say "contributing"
    And the description of subagent for the root does not say "catalog"
    And what the user was told is empty

  @SET01 @SET01.2
  Scenario: Rank rises from packages, through the user's and the project's lists, to our own folders
    Given Pi's settings include packages listing "/home/user/pack"
    And the file "/home/user/pack/package.json" holds '{"pi-subagents": {"agents": ["roles"]}}'
    And the user sets role_dirs to a list of "~/kit"
    And the project "/work/app" sets role_dirs to a list of "team"
    And the user has trusted "/work/app"
    And the file "/home/user/pack/roles/a.md" holds "---\ndescription: Package\n---"
    And the file "/home/user/pack/roles/b.md" holds "---\ndescription: Package\n---"
    And the file "/home/user/kit/b.md" holds "---\ndescription: User's list\n---"
    And the file "/home/user/kit/c.md" holds "---\ndescription: User's list\n---"
    And the file "/work/app/team/c.md" holds "---\ndescription: Project's list\n---"
    And the file "/work/app/team/d.md" holds "---\ndescription: Project's list\n---"
    And the user has the role "d" with "description: Own"
    When the user writes "Hello."
    Then the description of subagent for the root says:
      | - a: Package        |
      | - b: User's list    |
      | - c: Project's list |
      | - d: Own            |

  @SAFE05 @SAFE05.1 @SAFE05.2
  Scenario Outline: A file from <source> leaves the built-in role of its name alone, and answers to its folder's name
    Given <listing>
    And these files:
      | /home/user/kit/package.json        | {"pi-subagents": {"agents": ["agents"]}}             |
      | /home/user/kit/agents/implement.md | ---\ntools: read\n---\nImplement as the kit does.    |
      | /home/user/kit/agents/Review.md    | ---\ntools: read, bash\n---\nReview as the kit does. |
      | /home/user/kit/agents/explore.md   | ---\nenabled: false\n---                             |
      | /home/user/kit/agents/general.md   | ---\nextends: general\n---\nBe brief.                |
    When the root has delegated to "a" as "implement"
    And the root has delegated to "b" as "review"
    And the root has delegated to "c" as "explore"
    Then the stored record of "a" includes roleSnapshot.isolation "worktree"
    And the stored record of "b" includes roleSnapshot.readonly true
    And what the user was told is empty
    When the root has delegated to "d" as "kit:review"
    And the root has delegated to "e" as "kit:general"
    Then the system prompt of "d" says "Review as the kit does."
    And the system prompt of "e" says "Do the task you were given…Be brief."
    And the description of subagent for the root says "- kit:implement"

    Examples:
      | source          | listing                                                          |
      | a listed folder | the user's subagent settings are {"role_dirs": ["~/kit/agents"]} |
      | a package       | Pi's settings include {"packages": ["/home/user/kit"]}           |

  @SAFE05 @SAFE05.3
  Scenario: The user's own file replaces a built-in role, and can start from a collection's
    Given the user sets role_dirs to a list of "~/kit"
    And the file "/home/user/kit/implement.md" holds "Implement as the kit does."
    And the user has the role "implement" with "extends: kit:implement"
    When the root has delegated to "a" as "implement"
    Then the system prompt of "a" says "Implement as the kit does."
    And the stored record of "a" includes roleSnapshot.isolation absent

  @SET01 @SET01.3
  Scenario Outline: A folder in the project is read only after a yes, whoever lists it
    Given <listing> {"role_dirs": [".claude/agents"]}
    And the file "/work/app/.claude/agents/scout.md" holds "Scout."
    When Pi starts
    Then the user is asked "Trust this folder…/work/app"
    When the root delegates to "a" as "scout"
    Then the call fails with AGENT_TYPE_NOT_FOUND
    And the result does not say "role_dirs"
    And nothing under "/work/app/.claude" has been read
    When the user chooses "Trust for this session"
    And the root has delegated to "a" as "scout"
    Then the system prompt of "a" says "Scout."

    Examples:
      | listing                                           |
      | the project "/work/app"'s subagent settings are |
      | the user's subagent settings are                  |

  @SET01 @SET01.4
  Scenario: Another tool's folder is pointed out until it is listed
    Given the file "/home/user/.claude/agents/scout.md" holds "Scout."
    And the file "/work/app/.agents/agents/local.md" holds "Local."
    When the root delegates to "a" as "scout"
    Then the call fails with AGENT_TYPE_NOT_FOUND saying '"~/.claude/agents" to role_dirs in /home/user/.pi/agent/subagents/setting.json'
    And the result says 'roles in /work/app/.agents/agents are not read…".agents/agents" to role_dirs in /work/app/.pi/subagents/setting.json'
    When the user sets role_dirs to a list of "~/.claude/agents"
    And the user writes "/reload"
    And the root has delegated to "a" as "scout"
    And the root delegates to "b" as "local"
    Then the call fails with AGENT_TYPE_NOT_FOUND saying ".agents/agents"
    And the result does not say ".claude"

  @SET01 @SET01.5 @fake @real @extra
  Scenario Outline: An installed package's roles load by themselves
    Given the file "/home/user/pack/package.json" holds '<manifest>'
    And the file "/home/user/pack/agents/deep/oracle.md" holds "---\ndescription: Knows\n---\nFrom the package."
    And the file "/home/user/pack/prompts/consult.md" holds "Ask the oracle."
    And Pi's settings include packages listing "/home/package", "/home/user/pack"
    When the root has delegated to "a" as "oracle"
    Then the system prompt of "a" says "From the package."

    Examples:
      | manifest                                        |
      | {"pi": {"subagents": {"agents": ["./agents"]}}} |
      | {"pi-subagents": {"agents": "agents"}}          |

  @SET01 @SET01.3 @SET01.5 @real
  Scenario Outline: The roles of a project's package load if the project is trusted
    Given the file "/work/app/.pi/settings.json" holds '{"packages": ["npm:pack"]}'
    And the file "/work/app/.pi/npm/node_modules/pack/package.json" holds '{"name": "pack", "version": "1.0.0", "pi": {"subagents": {"agents": ["agents"]}}}'
    And the file "/work/app/.pi/npm/node_modules/pack/agents/oracle.md" holds "Knows."
    And the user has <decided> "/work/app"
    When the root delegates to "a" as "oracle"
    Then the call <ends>

    Examples:
      | decided          | ends                            |
      | trusted          | succeeds                        |
      | refused to trust | fails with AGENT_TYPE_NOT_FOUND |

  @SET01 @SET01.5
  Scenario Outline: A package whose roles cannot be found gets a warning
    Given Pi's settings include packages listing "/home/user/pack"
    And the file "/home/user/pack/package.json" holds '<manifest>'
    And the file "/home/user/notes/diary.md" holds "Private."
    When the root has delegated to "a"
    Then what the user was told says "/home/user/pack/package.json…<cause>"
    And nothing under "/home/user/notes" has been read

    Examples:
      | manifest                                   | cause                        |
      | {"pi-subagents": {"agents": ["../notes"]}} | not a folder of that package |
      | {"pi-subagents": {"agents": ["gone", 5]}}  | not a folder of that package |
      | {"pi-subagents":                           | not valid JSON               |

  @SET01 @SET01.6 @fake @real @extra
  Scenario: Files of one name can all be reached
    Given the user sets role_dirs to a list of "~/kit", "~/kit/plugins"
    And the file "/home/user/kit/plugins/api/agents/architect.md" holds "---\n---\nFor APIs."
    And the file "/home/user/kit/plugins/data/agents/architect.md" holds "---\n---\nFor data."
    And the file "/home/user/kit/old/data/architect.md" holds "---\n---\nFor old data."
    When the root has delegated to "a" as "architect"
    And the root has delegated to "b" as "data:architect"
    And the root has delegated to "c" as "old:data:architect"
    And the root has delegated to "d" as "api:architect"
    Then the system prompt of "a" says "For APIs."
    And the system prompt of "b" says "For data."
    And the system prompt of "c" says "For old data."
    And the system prompt of "d" says "For APIs."
    And the description of subagent for the root says "- old:data:architect (…)\n- architect (…)\n- data:architect (can run commands)\nYour cwd"

  @SET01 @SET01.6
  Scenario: Disabling a name withdraws every file of that name
    Given the user sets role_dirs to a list of "~/kit"
    And the file "/home/user/kit/risky.md" holds "Risky."
    And the user has the role "risky" with "enabled: false"
    When the root delegates to "a" as "kit:risky"
    Then the call fails with AGENT_TYPE_NOT_FOUND

  @SET01 @SET01.7 @fake @real
  Scenario: Links that loop are harmless, and one that leads out is refused
    Given the user sets role_dirs to a list of "~/kit"
    And the file "/home/user/kit/scout.md" holds "Scout."
    And the file "/home/user/notes/diary.md" holds "---\n---\nPrivate."
    And "/home/user/kit/a/up" is a symlink to "/home/user/kit"
    And "/home/user/kit/out" is a symlink to "/home/user/notes"
    When the root has delegated to "a" as "scout"
    Then the description of subagent for the root says "- scout (can run commands)\nYour cwd"
    And the description of subagent for the root does not say "diary"
    And what the user was told says "kit/out was refused: it is a symlink to a folder outside"

  @SET01 @SET01.7 @real @extra
  Scenario Outline: A folder that is too large, missing or a link to itself costs no built-in role
    Given the user sets role_dirs to a list of "/work/app/kit"
    And the user runs "<command>"
    When the root has delegated to "a"
    Then what the user was told says "/work/app/kit <cause>"

    Examples:
      | command                                                  | cause                               |
      | mkdir kit && cd kit && seq -f r%g.md 10000 \| xargs touch | was refused: it has more than 1000 |
      | mkdir kit && cd kit && seq 10000 \| xargs mkdir          | was refused: it has more than 1000  |
      | ln -s kit kit                                            | was refused: ELOOP                  |
      | true                                                     | is in…but does not exist            |
      | touch kit                                                | was refused: it is not a folder     |

  @SET02 @SET02.1 @real @extra
  Scenario Outline: A role keeps the limits of the one that it extends, unless it sets them itself
    Given the user has the role "reader" with "tools: read, grep"
    And the user has the role "careful" with "disallowedTools: bash"
    And the user has the role "heir" with "<keys>"
    When the root has delegated to "a" as "heir"
    Then the tools of "a" are exactly <tools>

    Examples:
      | keys                                     | tools                   |
      | extends: Explore                         | read, grep, find, ls    |
      | extends: explore\ntools: -ls             | read, grep, find        |
      | extends: reader\ntools: +ls, -grep       | read, ls                |
      | extends: reader\ntools: all              | read, bash, edit, write |
      | extends: careful\ndisallowedTools: write | read, edit              |

  @SET02 @SET02.1 @fake @real
  Scenario: A role extends the earlier one of its own id, and adds to its prompt
    Given the user has the role "explore" with "extends: explore\nthinking: high\nmaxTurns: 9"
    And the project "/work/app" has the role "explore" with "extends: explore\nthinking: low"
    And the user has trusted "/work/app"
    When the root has delegated to "a" as "explore"
    Then the stored record of "a" includes roleSnapshot.readonly true, roleSnapshot.thinking "low" and roleSnapshot.maxTurns 9
    And the system prompt of "a" says "by searching and reading…You are the explore.\n\nYou are the project's explore."
    And what the user was told is empty

  @SET02 @SET02.1
  Scenario Outline: A role that cannot be extended refuses its heir
    Given the user has the role "heir" with "extends: <base>"
    And the user has the role "other" with "<keys>"
    When the root delegates to "a" as "heir"
    Then the call fails with INVALID_AGENT_DEFINITION saying "heir.md…<cause>"

    Examples:
      | base   | keys           | cause                                 |
      | wizard | maxTurns: 1    | wizard…there is no such role          |
      | heir   | maxTurns: 1    | there is no earlier role              |
      | other  | extends: heir  | goes in a circle: heir > other > heir |
      | other  | maxTurns: many | other.md, which is refused            |
      | other  | enabled: false | other.md, which is disabled           |
      | [a, b] | maxTurns: 1    | must be                               |

  @SET02 @SET02.1
  Scenario: A tool that the extended role denies is not lost in silence
    Given the user has the role "heir" with "extends: explore\ntools: +bash"
    When Pi starts
    Then what the user was told says "heir.md: it lists bash, which the role that it extends denies"

  @SET02 @SET02.2 @real @tui @changes-prompt
  Scenario: A project's first role needs only a reload, and so does a change to it
    Given Pi starts
    When the project "/work/app" has the role "scout" with "description: The first"
    And the user writes "/reload"
    Then the screen says "Reloaded keybindings…Trust this folder for subagents?"
    When the user presses the keys Down Down Enter
    And the user writes "Hello."
    Then the description of subagent for the root says "- scout: The first"
    When the project "/work/app" has the role "scout" with "description: Changed"
    And the user writes "/reload"
    And the user writes "Again."
    Then the description of subagent for the root says "- scout: Changed"

  @SET02 @SET02.3 @fake @real
  Scenario: A name may have a dot, and general-purpose means general
    Given the user has the role "dotnet-4.8-expert" with "description: Old code"
    When the root has delegated to "a" as "dotnet-4.8-expert"
    And the root has delegated to "b" as "General-Purpose"
    Then the system prompt of "a" says "You are the dotnet-4.8-expert."
    And the stored record of "b" includes roleSnapshot.id "general"

  @SET03 @SET03.1
  Scenario: Descriptions are whole while they fit, and then the long ones are cut to one length
    Given the user has the role "one" with "description: {4000 × a} Do not use for tests."
    When the user writes "Hello."
    Then the description of subagent for the root says "Do not use for tests."
    And what the user was told is empty
    When the user has the role "two" with "description: {5000 × b}"
    And the user writes "/reload"
    And the user writes "Again."
    Then a line of the description of subagent for the root matches "^- one: a{2600,2900}… .*\n- two: b{2600,2900}… "
    And the description of subagent for the root says "- general: Any task (can"
    And what the user was told says "over 6000 characters…of some descriptions"

  @SET03 @SET03.1 @real @extra
  Scenario: A role whose name no longer fits can still be called
    Given the user sets role_dirs to a list of "/work/app/kit"
    And the user runs "mkdir kit && cd kit && seq -f specialist-number-%03g.md 400 | xargs touch"
    When the root has delegated to "a" as "specialist-number-400"
    Then the description of subagent for the root says "- general: Any task…specialist-number-001, …more\nYour cwd"
    And the description of subagent for the root has under 6600 characters
    And what the user was told says "no description of 400"

  @SET03 @SET03.2
  Scenario: A file that replaces a read-only role with a writing one gets a warning
    Given the user has the role "explore" with "model: large"
    When Pi starts
    Then what the user was told says 'explore.md: it replaces a read-only role with one that can write; add "extends: explore"'

  @SET03 @SET03.2
  Scenario Outline: A file that stays read-only, says that it writes, or replaces a writing role gets no warning
    Given the user has the role "<id>" with "<keys>"
    When Pi starts
    Then what the user was told is empty

    Examples:
      | id      | keys                               |
      | explore | tools: read, grep                  |
      | explore | disallowedTools: edit, write, bash |
      | explore | readonly: false                    |
      | general | model: large                       |
