Feature: No manual needed
  Settings, new roles and a first agent are all within reach of the prompt.

  Rule: @role starts an agent

    @SET05 @SET05.1 @fake @real
    Scenario: The first thing typed in a session starts an agent, which reports to the root
      When the user writes "@explore Find the parser."
      Then the conversation sent for "explore" says "Find the parser."
      And the system prompt of "explore" says "Find what you were asked for"
      And "explore" uses the model "large" with thinking medium
      When "explore" answers "In parse.ts."
      Then the root is given a report from "explore" saying "In parse.ts."
      And the report says 'The user gave it this task: "Find the parser."'
      When the user writes "@explore And the lexer."
      Then the conversation sent for "explore" says "Find the parser.…And the lexer."
      And the conversation sent for the root does not say "@explore"

    @SET05 @SET05.2 @fake @real
    Scenario: @role starts nothing if an agent or a file has that name
      Given the file "/work/app/explore" holds "A script."
      And the root has an idle agent "implement"
      When the user writes "@explore explain this file"
      Then the conversation sent for the root says "@explore explain this file"
      When the user writes "@implement go on"
      Then the conversation sent for "implement" says "The first answer.…go on"

    @SET05 @SET05.2
    Scenario: @role starts nothing if an agent further down has that name
      Given the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "explore"
      When the user writes "@explore go on"
      Then the conversation sent for the root says "@explore go on"

    @SET05 @SET05.3 @real @tui
    Scenario: Roles are completed, and a task that is refused is put back
      Given the user has the role "scout" with "description: Looks ahead\nmodel: nonesuch"
      When the user types "@sc"
      Then the screen says "@scout…new subagent: Looks ahead"
      When the user presses the key Tab
      And the user types "Look around.<Enter>"
      Then the screen says '"nonesuch" matches no model…@scout Look around.'

  Rule: An agent's window says what is true

    @SET05 @SET05.4 @real @tui
    Scenario: An unknown command is refused and put back, and a path is no command
      Given the root has an idle agent "a"
      And the user opens the window of "a"
      When the user types "/compact now<Enter>"
      Then the screen says '"/compact" is no command here…─\n /compact now'
      And "a" has made 1 model call
      When the user presses the key C-u
      And the user types "/etc/hosts is wrong<Enter>"
      Then the conversation sent for "a" says "/etc/hosts is wrong"
      When the user types " /tmp is full<Enter>"
      Then the screen says "Steering: /tmp is full"

    @SET05 @SET05.5 @real @tui
    Scenario: /model refuses a size of model that the user does not have
      Given the root has an idle agent "a"
      And the user opens the window of "a"
      When the user types "/model sonnet<Enter>"
      Then the screen says '"sonnet" matches no model…scripted/small'
      When the user presses the key C-u
      And the user types "/continue<Enter>"
      Then "a" has made 2 model calls
      And "a" uses the model "large" with thinking medium

  Rule: /agents settings changes a setting, and nothing else

    @SET05 @SET05.6 @real @tui @changes-prompt @extra
    Scenario: A limit that is raised in the settings list takes effect beside a running agent
      Given the user sets max_live_agents to 1 and max_queued_tasks to 5
      And the root has delegated to "a"
      And the root delegates to "b"
      When the user types "/agents settings<Enter>"
      Then the screen says "Your subagent settings…max_depth…4 (default)…max_live_agents…1"
      When the user types "max_live<Enter>"
      And the user presses the key C-u
      And the user types "many<Enter>"
      Then the screen says '"max_live_agents" must be a whole number'
      And "b" has made 0 model calls
      When the user presses the key C-u
      And the user types "2<Enter>"
      Then "b" is calling its model
      And "a" is calling its model

    @SET05 @SET05.6 @real @tui @changes-prompt @extra
    Scenario: The settings list turns through a key's choices, and back to its default
      Given the user sets max_live_agents to 2
    When the user types "/agents settings<Enter>"
      And the screen says "Your subagent settings"
      And the user types "on_quit<Enter>"
      Then the file "/home/user/.pi/agent/subagents/setting.json" says '"max_live_agents"…2…"on_quit"…"detach"'
      When the user types "<Enter><Enter>"
      Then the screen says "on_quit…stop (default)"
      And the file "/home/user/.pi/agent/subagents/setting.json" does not say "on_quit"

    @SET05 @SET05.6 @fake @real @changes-prompt
    Scenario: The text form lists the settings, and a new toolset is offered at once
      When the user writes "/agents settings toolset FULL"
      And the user writes "/agents settings"
      Then what the user was told says "max_depth: 4 (default)…toolset: full"
      When the user writes "Hello."
      Then the tools of the root include wait_subagents
      When the user writes "/agents settings toolset default"
      And the user writes "Hello again."
      Then the tools of the root exclude wait_subagents

    @SET05 @SET05.7
    Scenario Outline: The other keys, and the layout, stay as they were
      Given the file "/home/user/.pi/agent/subagents/setting.json":
        """
        {
            "role_dirs" : ["~/a",  "~/b"],

            "max_depth": 2
        }
        """
      When the user writes "/agents settings <typed>"
      Then the file "/home/user/.pi/agent/subagents/setting.json" says '<left>'

      Examples:
        | typed                        | left                                                                                 |
        | max_depth 3                  | {\n    "role_dirs" : ["~/a",  "~/b"],\n\n    "max_depth": 3\n}                       |
        | max_depth default            | {\n    "role_dirs" : ["~/a",  "~/b"]\n}                                              |
        | role_dirs default            | {\n    "max_depth": 2\n}                                                             |
        | fallback_models large, small | ["~/a",  "~/b"],\n\n    "max_depth": 2,\n    "fallback_models": ["large","small"]\n} |
        | role_models explore=small    | 2,\n    "role_models": {"explore":"small"}\n}                                        |
        | max_task_cost $0.5           | 2,\n    "max_task_cost": 0.5\n}                                                      |

    @SET05 @SET05.7
    Scenario Outline: What would leave an invalid file is refused
      Given the file "/home/user/.pi/agent/subagents/setting.json" holds '<held>'
      When the user writes "/agents settings <typed>"
      Then what the user was told says '<cause>'
      And the file "/home/user/.pi/agent/subagents/setting.json" says '<held>'

      Examples:
        | held              | typed                    | cause                                       |
        | {"max_depth": 2}  | max_depth 0              | "max_depth" must be a whole number from 1   |
        | {"max_depth": 2}  | maxDepth 3               | did you mean "max_depth"?                   |
        | {"max_depth": 2}  | external_directory /work | "external_directory" belongs in a project   |
        | {"max_depth": 2   | max_depth 3              | Nothing was changed…it is not valid JSON    |

    @SET05 @SET05.7
    Scenario: A wrong value can be put right, and a linked file stays linked
      Given the file "/home/user/dotfiles/setting.json" holds '{"max_depth": "deep"}'
      And the directory "/home/user/.pi/agent/subagents"
      And "/home/user/.pi/agent/subagents/setting.json" is a symlink to "/home/user/dotfiles/setting.json"
      When the user writes "/agents settings max_depth 2"
      And the root delegates to "a"
      Then the call succeeds
      And the file "/home/user/dotfiles/setting.json" says '{"max_depth": 2}'

    @SET05 @SET05.8
    Scenario: A project's settings go to its own file, and the user is told when they override a change
      Given the user has trusted "/work/app"
      When the user writes "/agents settings project max_depth 1"
      Then the file "/work/app/.pi/subagents/setting.json" says '"max_depth": 1'
      When the user writes "/agents settings max_depth 3"
      Then what the user was told says "This project sets it to 1"

    @SET05 @SET05.8
    Scenario: Nothing is written in a project that is not trusted
      Given the user has refused to trust "/work/app"
      When the user writes "/agents settings project max_depth 1"
      Then what the user was told says "/work/app is not trusted"
      And "/work/app/.pi/subagents" does not exist

  Rule: Roles are made and found from the prompt

    @SET05 @SET05.9 @real @tui @extra
    Scenario: A new role is opened, and can be used as soon as it is saved
      When the user types "/agents new scout<Enter>"
      Then the screen says "agents/scout.md…You are scout."
      When the user types "Answer in French.<Enter>"
      Then the screen says "The role scout is ready"
      When the user types "@scout Look around.<Enter>"
      Then the system prompt of "scout" says "You are scout.…Answer in French."

    @SET05 @SET05.9 @real
    Scenario: A new role never replaces a file, or lifts the limits of the role that it hides
      Given the user has the role "mine" with "description: Mine"
      When the user writes "/agents new mine"
      Then what the user was told says "mine.md exists already"
      And the file "/home/user/.pi/agent/agents/mine.md" says "description: Mine"
      When the user writes "/agents new ../up"
      Then what the user was told says "name must be a letter"
      When the user writes "/agents new Explore"
      And the root has delegated to "a" as "explore"
      Then the file "/home/user/.pi/agent/agents/explore.md" says "# model:"
      And the tools of "a" exclude bash, write

    @SET05 @SET05.10 @real @tui @extra
    Scenario: The list of roles shows models and tools, and one key adds a folder
      Given the file "/home/user/.claude/agents/scout.md" holds "---\nmodel: small\ntools: Read, Grep\n---\nLook."
      When the user types "/agents roles<Enter>"
      Then the screen says "~/.claude/agents…not read…enter add"
      When the user presses the key Enter
      Then the screen says "Added ~/.claude/agents, with 1 role"
      When the user types "/agents roles<Enter>"
      And the user types "scout"
      Then the screen says "scout…small…Tools: read, grep…agents/scout.md"
      When the user types "zzz"
      Then the screen says "No matching roles"

    @SET05 @SET05.10 @fake @real
    Scenario: The list of roles shows models and tools as text too
      Given the user has trusted "/work/app"
      And the file "/work/app/.claude/agents/scout.md" holds "---\ndisallowedTools: Bash\n---\nLook."
      And the user sets role_models.scout to "small"
      When the user writes "/agents roles"
      Then what the user was told says "/work/app/.claude/agents is not read…/agents roles add"
      When the user writes "/agents roles add"
      And the user writes "/agents roles"
      Then what the user was told says "scout…Model: small…Tools: the usual ones, without bash"
      And the file "/work/app/.pi/subagents/setting.json" says '"role_dirs": [".claude/agents"]'
