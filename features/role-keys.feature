@real
Feature: What each role key does
  Every key shows in the child's actual requests, and stays with the agent.

  @RF01 @RF01.1 @extra
  Scenario Outline: A role's model and thinking show in its agent's requests
    Given the user has the role "cheap" with "<keys>"
    When the root has delegated to "a" as "cheap"
    Then "a" uses the model "<model>" with thinking <thinking>

    Examples:
      | keys                                     | model | thinking |
      | model: scripted/small\nthinking: minimal | small | minimal  |
      | model: scripted/sma:high                 | small | high     |
      | model: inherit                           | large | medium   |

  @RF01 @RF01.8
  Scenario: A role is listed under its file's name, with its description
    Given the user has the role "critic" with "name: Reviewer\ndescription: Finds faults"
    When the user writes "Hello."
    Then the description of subagent for the root says "- critic: Finds faults"

  @RF01 @RF01.1
  Scenario: A model that matches nothing is an error
    Given the user has the role "cheap" with "model: scripted/tiny-9000"
    When the root delegates to "a" as "cheap"
    Then the call fails with MODEL_UNAVAILABLE saying "scripted/tiny-9000…scripted/small"

  @RF01 @RF01.3
  Scenario: extensions chooses what loads, and the root's -e loads regardless
    Given an extension at "/home/user/.pi/agent/extensions/usual.ts" with the tool usual
    And an extension at "/home/user/.pi/agent/agents/kit/chosen.ts" with the tool chosen
    And an extension at "/work/gate.ts" with the tool gate
    And Pi is started with "-e /work/gate.ts"
    And the user has the role "bare" with "extensions: []"
    And the user has the role "picky" with "extensions: ./kit/chosen.ts"
    When the root has delegated to "a" as "bare"
    And the root has delegated to "b" as "picky"
    And the root has delegated to "c"
    Then the tools of "a" are exactly read, bash, edit, write, gate
    And the tools of "b" are exactly read, bash, edit, write, gate, chosen
    And the tools of "c" are exactly read, bash, edit, write, gate, usual

  @RF01 @RF01.4
  Scenario: contextFiles and systemPromptMode, on an ask too
    Given the file "/work/app/AGENTS.md" holds "House rules."
    And the user has the role "lean" with "contextFiles: false\nsystemPromptMode: replace"
    And the root has an idle agent "a" as "lean"
    And "/home/user/.pi/agent/agents/lean.md" is deleted
    When the root has asked "a" "Again."
    Then the system prompt of "a" says 'You are the lean.…You are a subagent'
    And the system prompt of "a" does not say "coding assistant"
    And the system prompt of "a" does not say "House rules."
    And the system prompt of the root says "House rules."

  @RF01 @RF01.5 @fake
  Scenario: maxTurns ends a task that would go on, with the work so far
    Given the probe extension is installed
    And the user has the role "brief" with "maxTurns: 2"
    And the root has delegated to "a" as "brief"
    When "a" calls work
    And "a" says "Halfway." and calls work
    Then the root is given a report from "a" saying "limit of 2 turns…Halfway."
    And its outcome is incomplete
    And "a" has made 2 model calls
    When the root has asked "a" "Finish."
    And "a" calls work
    And "a" answers "Finished on the last turn."
    Then the root is given a report from "a"
    And its outcome is completed

  @RF01 @RF01.6
  Scenario: timeoutMs ends a task that hangs
    Given the user has the role "hasty" with "timeoutMs: 50"
    When the root delegates to "a" as "hasty"
    Then the root is given a report from "a" saying "time limit of 50 ms"
    And its outcome is incomplete

  @RF01 @RF01.7 @RF05 @RF05.1 @RF05.2 @fake
  Scenario: allowSubagents nests in one directory under the limits, or makes any child a leaf
    Given the user sets max_depth to 2, max_live_agents to 3 and max_queued_tasks to 0
    And the trusted project "/work/app" allows "/work/b"
    And the user has the role "lead" with "allowSubagents: true"
    And the user has the role "leaf" with "allowSubagents: false"
    When the root has delegated to "a" as "lead"
    And "a" has delegated to "b" as "lead"
    And the root has delegated to "c" as "leaf" in "/work/b"
    Then the tools of "a > b" exclude subagent
    And the tools of "c" exclude subagent
    When "a" delegates to "d"
    Then the call fails with LIVE_AGENT_LIMIT

  Rule: skills puts the named skills' text in the prompt

    Background:
      Given the file "/home/user/.pi/agent/skills/tidy/SKILL.md" holds "---\nname: tidy\ndescription: Tidies up\n---\nSweep the floor."
      And the file "/home/user/.claude/skills/house-style/SKILL.md" holds "---\ndescription: Style\n---\nUse short words."
      And the file "/work/app/.claude/skills/knit/SKILL.md" holds "---\ndescription: Knits\n---\nPurl two."

    @SET02 @SET02.4 @process
    Scenario: Pi's skills and those in .claude/skills are found, and a missing one is named
      Given the user has trusted "/work/app"
      And the user has the role "r" with "skills: Tidy, house-style, crafts:knit, juggle, ../skills/knit"
      When the root has delegated to "a" as "r"
      Then the system prompt of "a" says "Sweep the floor.…/.claude/skills/house-style…Use short words.…Purl two."
      And the system prompt of "a" says "Tidies up"
      And the system prompt of "a" does not say "description: Knits"
      When "a" answers "Done."
      Then the root is given a report from "a" saying "skills that were not found: juggle, ../skills/knit."

    @SET02 @SET02.4 @extra
    Scenario Outline: A skill that the user has ruled out stays out
      Given <ruling>
      And the user has the role "r" with "skills: knit"
      When the root has delegated to "a" as "r"
      Then the system prompt of "a" does not say "Purl two."
      When "a" answers "Done."
      Then the root is given a report from "a" saying "not found: knit."

      Examples:
        | ruling                                                  |
        | the user has refused to trust "/work/app"               |
        | the file "/work/app/.pi/settings.json" holds "{}"       |
        | Pi is started with "--no-skills"                        |

    @SET02 @SET02.4 @extra
    Scenario: A skill that is too large is named, and the agent works
      Given the file "/home/user/.claude/skills/vast/SKILL.md" holds "---\ndescription: Vast\n---\n{300000 × x}"
      And the user has the role "r" with "skills: vast, tidy"
      When the root has delegated to "a" as "r"
      Then the system prompt of "a" says "Sweep the floor."
      When "a" answers "Done."
      Then the root is given a report from "a" saying "without the skill vast: …256"

    @SET02 @SET02.5
    Scenario: false leaves all skills out, but for those that are named
      Given the user has the role "none" with "skills: false"
      And the user has the role "one" with "inheritSkills: false\nskills: [house-style]"
      When the root has delegated to "a" as "none"
      And the root has delegated to "b" as "one"
      Then the system prompt of "a" does not say "Tidies up"
      And the system prompt of "b" does not say "Tidies up"
      And the system prompt of "b" says "Use short words."

  Rule: What has one safe reading loads

    @SET02 @SET02.6
    Scenario: default_model, permissionMode: plan and isolated
      Given an extension at "/home/user/.pi/agent/extensions/usual.ts" with the tool usual
      And the user has the role "r" with "default_model: scripted/small\npermissionMode: plan\nisolated: true"
      When the root has delegated to "a" as "r"
      Then "a" uses the model "small" with thinking medium
      And the tools of "a" are exactly read

    @SET02 @SET02.7 @process
    Scenario: extensions takes the name of an installed package, or of an extension
      Given the file "/home/user/kit/package.json" holds '{"name": "@acme/pi-kit", "pi": {"extensions": ["main.ts"]}}'
      And an extension at "/home/user/kit/main.ts" with the tool kit
      And Pi's settings include packages listing "/home/package", "/home/user/kit"
      And an extension at "/home/user/.pi/agent/extensions/usual.ts" with the tool usual
      And an extension at "/home/user/.pi/agent/extensions/other.ts" with the tool other
      And an extension at "/home/user/.pi/agent/agents/other/index.ts" with the tool beside
      And the user has the role "r" with "extensions: @acme/pi-kit, Usual, other, mcp"
      And the user has the role "lacking" with "extensions: pi-guard"
      When the root has delegated to "a" as "r"
      Then the tools of "a" are exactly read, bash, edit, write, kit, usual, beside
      When the root delegates to "b" as "lacking"
      Then the call fails with SUBAGENT_START_FAILED saying 'no installed extension is called "pi-guard"'

  Rule: A tool that a role lists is one that its child can call

    @SET02 @SET02.8 @process @oldest-pi @changes-prompt
    Scenario: On a Pi that does not say when a server has connected, an MCP tool is reached by a search
      Given the user has trusted "/work/app"
      And the project "/work/app" has the MCP server "docs" with codemode exposure
      And the user has the role "r" with "tools: mcp__docs__shout"
      When the root has delegated to "a" as "r"
      And "a" calls tool_search with query "shout"
      And "a" calls mcp__docs__shout with text "hello"
      Then the result says "HELLO"

    @SET02 @SET02.8 @process @newest-pi @extra
    Scenario Outline: An MCP tool, whatever its exposure and however its server is spelt
      Given the user has trusted "/work/app"
      And the project "/work/app" has the MCP server "<server>" with <exposure> exposure
      And the user has the role "r" with "tools: <listed>"
      When the root has delegated to "a" as "r"
      Then the tools of "a" are exactly <tools>
      When "a" calls <tool> with {"text": "hello"}
      Then the result says "HELLO"
      When "a" answers "Done."
      Then the root is given a report from "a"
      And the conversation sent for the root does not say "did not have"
      And what the user was told does not say "cannot be called"
      When the root has asked "a" "Again."
      And "a" calls <tool> with {"text": "again"}
      Then the result says "AGAIN"

      Examples:
        | server  | exposure | listed                    | tool                | tools                     |
        | docs    | codemode | mcp__docs__shout          | mcp__docs__shout    | mcp__docs__shout          |
        | my-docs | codemode | Read, mcp__my-docs__shout | mcp__my_docs__shout | read, mcp__my_docs__shout |
        | my-docs | deferred | mcp:my-docs               | mcp__my_docs__shout | mcp__my_docs__shout       |
        | my-docs | direct   | mcp__my-docs              | mcp__my_docs__shout | mcp__my_docs__shout       |

    @SET02 @SET02.8 @oldest-pi
    Scenario: A search does not reach an MCP tool that the user has hidden
      Given the user has trusted "/work/app"
      And the project "/work/app" has the MCP server "docs" with hidden exposure
      And the user has the role "r" with "tools: Read, mcp__docs__shout"
      When the root has delegated to "a" as "r"
      And "a" calls tool_search with query "shout"
      Then the tools of "a" are exactly read, tool_search
      When "a" answers "Done."
      Then the root is given a report from "a" saying "did not have: mcp__docs__shout."

    @SET02 @SET02.8 @newest-pi
    Scenario: An MCP tool that the user has hidden stays hidden, and the report says so
      Given the user has trusted "/work/app"
      And the project "/work/app" has the MCP server "docs" with hidden exposure
      And the user has the role "r" with "tools: Read, mcp__docs__shout"
      When the root has delegated to "a" as "r"
      Then the tools of "a" are exactly read
      When "a" answers "Done."
      Then the root is given a report from "a" saying "did not have: mcp__docs__shout."

    @SET02 @SET02.9 @process
    Scenario: Agent lets the child delegate
      Given the user has the role "r" with "tools: Read, Agent"
      When the root has delegated to "a" as "r"
      And "a" has delegated to "b"
      Then the tools of "a" are exactly read, subagent, ask_subagent
      And "a > b" is calling its model

    @SET02 @SET02.10 @process @extra
    Scenario: WebFetch and WebSearch are the installed tools that do that, in either list
      Given an extension at "/home/user/.pi/agent/extensions/fetch.ts" with the tool fetch_content
      And an extension at "/home/user/.pi/agent/extensions/search.ts" with the tool web_search
      And the user has the role "surfer" with "tools: WebFetch, WebSearch"
      And the user has the role "offline" with "disallowedTools: WebFetch, WebSearch"
      When the root has delegated to "a" as "surfer"
      And the root has delegated to "b" as "offline"
      Then the tools of "a" are exactly fetch_content, web_search
      And the tools of "b" are exactly read, bash, edit, write
      When "a" answers "Done."
      Then the root is given a report from "a"
      And the conversation sent for the root does not say "did not have"

    @SET02 @SET02.10 @process
    Scenario: A tool that is named with its extension comes from that extension alone
      Given an extension at "/home/user/.pi/agent/extensions/my-plugin.ts" with the tool search
      And an extension at "/home/user/.pi/agent/extensions/kit.ts" with the tool hammer
      And an extension at "/home/user/.pi/agent/extensions/other.ts" with the tool saw
      And the user has the role "r" with "tools: my-plugin:search, ext:kit, my-plugin:bash, ext:kit/saw"
      When the root has delegated to "a" as "r"
      Then the tools of "a" are exactly search, hammer
      When "a" answers "Done."
      Then the root is given a report from "a" saying "did not have: my-plugin:bash, ext:kit/saw."

  Rule: A limit that is ignored gets a warning

    @SET03 @SET03.3 @fake @extra
    Scenario Outline: The role loads, and the user is told
      Given the user has the role "r" with "<written>"
      When the root has delegated to "a" as "r"
      Then what the user was told says 'r.md: <warning>'

      Examples:
        | written                                   | warning                                                    |
        | maxTokens: 5000                           | "maxTokens" looks like a limit…ignored                     |
        | spawns: scout                             | "spawns" looks like a limit…ignored                        |
        | capabilities:\n  restricted_tools: [Bash] | "restricted_tools" under "capabilities" looks like a limit |
        | constraints:\n  forbidden_paths: [.env]   | "constraints" looks like a limit…ignored                   |
        | hooks:\n  pre: echo hi\n  post: echo bye  | its "hooks" are not run                                    |
        | skills: { review: 3 }                     | "skills" is ignored…list                                   |
