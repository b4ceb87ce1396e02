Feature: Role files as people write them
  A file loads with the meaning its author intended, or is refused with its cause. It never gives more than was written.

  @RF02 @RF02.1
  Scenario Outline: A foreign form loads as its clean twin does
    Given the user has the role "foreign" with '<written>'
    And the user has the role "clean" with '<clean>'
    When the root has delegated to "a" as "foreign"
    And the root has delegated to "b" as "clean"
    Then the stored roles of "a" and "b" have the same keys
    And the stored record of "a" includes roleSnapshot.prompt "You are the foreign."
    And what the user was told is empty

    Examples: Tool lists
      | written                                 | clean                                 |
      | tools: read, grep, bash                 | tools: [read, grep, bash]             |
      | tools: read grep;bash                   | tools: [read, grep, bash]             |
      | tools：read，grep、ｂａｓｈ                   | tools: [read, grep, bash]             |
      | Tools:read                              | tools: [read]                         |
      | tools:\n\t- "Read"\n\t- Glob, LS        | tools: [read, find, ls]               |
      | allowed-tools: “Read, Grep”             | tools: [read, grep]                   |
      | tools: all                              | color: none                           |
      | tools: *                                | color: none                           |
      | tools: None                             | tools: []                             |
      | tools: ""                               | tools: []                             |
      | noTools: true                           | tools: []                             |
      | tools: mcp__docs                        | tools: [mcp__docs, "mcp__docs__*"]    |
      | disallowedTools: [Write, Edit, Bash]    | disallowedTools: [write, edit, bash]  |
      | disallowed_tools: MultiEdit             | disallowedTools: [edit]               |
      | deny-tools: BASH                        | disallowedTools: [bash]               |
      | excludeTools: all                       | disallowedTools: ["*"]                |
      | disallowedTools: Task                   | disallowedTools: [subagent]           |

    Examples: Other keys
      | written                                 | clean                                  |
      | description: Use when: reviewing        | description: "Use when: reviewing"     |
      | verify: echo fixes: #1                  | verify: "echo fixes: #1"               |
      | description: [WIP] fixes #1             | description: "[WIP] fixes #1"          |
      | description: One\n\n  Two               | description: "One Two"                 |
      | description: Use when: long\n  and more | description: "Use when: long and more" |
      | description:\nmodel:\nthinking:         | color: none                            |
      | model: inherit                          | color: none                            |
      | prompt_mode: Replace                    | systemPromptMode: replace              |
      | system-prompt: append                   | systemPromptMode: append               |
      | max_turns: "12"                         | maxTurns: 12                           |
      | spawning: no                            | allowSubagents: false                  |
      | inheritProjectContext: false            | contextFiles: false                    |
      | thinking: false                         | thinking: "off"                        |
      | effort: HIGH                            | thinking: high                         |
      | extensions: false                       | extensions: []                         |
      | extensions: true                        | color: none                            |
      | read-only: Yes                          | readonly: true                         |
      | isolation: Worktree, process            | isolation: both                        |
      | isolation: [worktree]                   | isolation: worktree                    |
      | isolation: off                          | isolation: none                        |
      | output: plan.md                         | color: none                            |

    @SET02 @SET02.6
    Examples: Keys with one safe reading
      | written                                  | clean                                                 |
      | permissionMode: default                  | color: none                                           |
      | permissionMode: acceptEdits              | color: none                                           |
      | permissionMode: bypassPermissions        | color: none                                           |
      | permission_mode: Plan\nreadonly: false   | readonly: true                                        |
      | isolated: true\nskills: a\nextensions: b | extensions: []\ninheritSkills: false\nskills: []      |
      | isolated: no                             | color: none                                           |
      | max_turns: 0                             | color: none                                           |
      | default_model: small\nmodel: large       | model: large                                          |
      | skills: none                             | inheritSkills: false\nskills: []                      |
      | skills: true                             | inheritSkills: true                                   |
      | allowed_subagents: none                  | allowSubagents: false                                 |
      | allowed_subagents: all                   | allowSubagents: true                                  |
      | tools: Task                              | tools: [subagent, ask_subagent]\nallowSubagents: true |
      | tools: Read(*), Bash(*)                  | tools: [read, bash]                                   |
      | allowNestedSubagents: true               | allowSubagents: true                                  |
      | maxBudgetUsd: 1                          | maxCost: 1                                            |

  @RF02 @RF02.1
  Scenario Outline: A description runs on through its examples, though they are not indented
    Given the user has the role "r" with 'description: <start>\n\nExamples:\n\n<example>\nuser: Hi\n</example>\n<example>\nuser: Bye\n</example><end>\ntools: Read'
    When the root has delegated to "a" as "r"
    Then the stored record of "a" includes roleSnapshot.description "Greets. Examples: <example> user: Hi </example> <example> user: Bye </example>" and roleSnapshot.tools listing "read"

    Examples:
      | start        | end |
      | Greets.      |     |
      | "Greets.     | "   |
      | >\n  Greets. |     |

  @RF02 @RF02.2
  Scenario: A sentence in the prompt is not a misplaced key
    Given the file "/home/user/.pi/agent/agents/plain.md" holds "Work alone.\n\nTools: use whichever you need."
    When the root has delegated to "a" as "plain"
    Then the system prompt of "a" says "Tools: use whichever you need."

  @RF02 @RF02.2
  Scenario Outline: How the file is saved makes no difference
    Given the file "/home/user/.pi/agent/agents/<file>" holds "---\ndescription: Prüft 代码\ntools: [read]\n---\nCheck it."
    And "/home/user/.pi/agent/agents/<file>" is saved <how>
    When the root has delegated to "a" as "copy"
    Then the stored record of "a" includes roleSnapshot.id "copy", roleSnapshot.description "Prüft 代码", roleSnapshot.tools listing "read" and roleSnapshot.prompt "Check it."

    Examples:
      | file    | how                         |
      | Copy.md | unchanged                   |
      | copy.MD | unchanged                   |
      | copy.md | with a BOM                  |
      | copy.md | with CRLF                   |
      | copy.md | with CR                     |
      | copy.md | with blank lines on top     |
      | copy.md | with spaces after each line |

  @RF02 @RF02.2
  Scenario: A bare prompt is a role; a README and a disabled role are not
    Given the file "/home/user/.pi/agent/agents/plain.md" holds "Just do it."
    And the file "/home/user/.pi/agent/agents/README.md" holds "About these roles."
    And the user has the role "explore" with "enabled: false\nhooks: x"
    When the root delegates to "a" as "readme"
    Then the call fails with AGENT_TYPE_NOT_FOUND saying "Use one of: general, implement, review, plain."
    When the root has delegated to "a" as "Plain"
    Then the system prompt of "a" says "Just do it."
    And what the user was told is empty

  @RF02 @RF02.3
  Scenario Outline: What cannot be honoured is refused, with file and cause
    Given the user has the role "odd" with '<written>'
    When the root delegates to "a" as "odd"
    Then the call fails with INVALID_AGENT_DEFINITION saying '/home/user/.pi/agent/agents/odd.md: …<cause>'

    Examples: Keys that confine
      | written                      | cause                |
      | runner: docker               | "runner"             |
      | cli: claude                  | "cli"                |
      | launcher: tmux               | "launcher"           |
      | permission: { bash: deny }   | "permission"         |
      | permissions: [read]          | "permissions"        |
      | permissionMode: dontAsk      | "permissionMode"     |
      | hooks: { PreToolUse: check } | "hooks"              |
      | isolated: docker             | "isolated"           |
      | exclude_skills: web          | "exclude_skills"     |
      | allowedAgents: []            | "allowedAgents"      |
      | allowed_subagents: scout     | "allowed_subagents"  |
      | isolation: remote            | "isolation"          |
      | sandbox_mode: read-only      | "sandbox_mode"       |
      | timeout: 30                  | "timeout"…timeoutMs  |
      | tols: read                   | "tols"…"tools"       |
      | config:\n  tools: read       | "config"             |

    Examples: Forms with no safe reading
      | written                                            | cause                       |
      | tools: { write: false }                            | "tools"…not a map           |
      | tools: read\ntools: bash                           | "tools" is given twice      |
      | tools: read\nallowed_tools: bash                   | "allowed_tools"…"tools"     |
      | tools: Bash(git diff:*)                            | "tools"…Bash(git            |
      | disallowedTools: my-plugin:search                  | name the tool itself        |
      | tools: !bash                                       | "tools"…!bash               |
      | tools: read, -bash                                 | "tools"…mix                 |
      | tools:\n  -read\n  -grep                           | line 3…space after          |
      | disallowedTools: bаsh                              | "disallowedTools"…bаsh      |
      | description: x\n  tools: read                      | line                        |
      | tools = read                                       | key: value                  |
      | description: x\n\n  maxTurns: 3                    | line                        |
      | description: x\n<example>\ntools: read\n</example> | line                        |
      | description: x\n<example>\nmaxTurn: 3\n</example>  | line                        |
      | tools: [read                                       | line                        |
      | maxTurns: many                                     | "maxTurns" must be a whole  |
      | system-prompt: You are a poet                      | "system-prompt" must be one |

  @RF02 @RF02.3
  Scenario Outline: Keys are never mistaken for prompt text
    Given the file "/home/user/.pi/agent/agents/odd.md" holds "<content>"
    When the root delegates to "a" as "odd"
    Then the call fails with INVALID_AGENT_DEFINITION saying "---"

    Examples:
      | content                                    |
      | ---\ntools: read\nYou only read.           |
      | tools: read\n---\nYou only read.           |
      | tools: read grep find ls.\nYou only read.  |
      | # Reader\n---\ntools: read\n---\nRead.     |
      | +++\ntools = ['read']\n+++\nRead.          |
      | ---\nname: odd\n---\ntools: read\n---\nHi. |

  @RF02 @RF02.3
  Scenario Outline: Hostile and unreadable files are refused
    Given the file "/home/user/.pi/agent/agents/<file>" holds "<content>"
    And <event>
    When the root delegates to "a" as "odd"
    Then the call fails with INVALID_AGENT_DEFINITION saying "<cause>"

    Examples:
      | file | content | event | cause |
      | odd.md | {300000 × x} | Pi starts | larger than 256 |
      | odd.md | ---\na: &a [x]\nb: &b [{9 × *a,}]\nc: &c [{9 × *b,}]\nd: &d [{9 × *c,}]\ne: [{9 × *d,}]\n---\n | Pi starts | alias |
      | odd.md | ---\ntools: read\n---\n | "/home/user/.pi/agent/agents/odd.md" is saved as UTF-16 | save it as UTF-8 |
      | Odd.md | One. | the user has the role "odd" with "description: Two" | same id |

  @RF04 @RF04.1 @RF04.2 @fake @real @extra
  Scenario: One bad file affects no other role, hides the role it replaces, and is told once
    Given the user has the role "explore" with "permissionMode: dontAsk"
    And the user has the role "good" with "maxTokens: 5"
    And the user has the role "bad name" with "description: x"
    When the root has delegated to "a" as "good"
    Then the description of subagent for the root does not say "explore"
    And the conversation sent for the root does not say "permissionMode"
    And what the user was told says "Subagents:" once
    And what the user was told says "explore.md was refused…(and 2 more"
    When the root delegates to "b" as "explore"
    Then the call fails with INVALID_AGENT_DEFINITION saying "permissionMode"

  @RF02 @RF02.4
  Scenario: A very long description is cut for the model
    Given the user has the role "wordy" with "description: {9000 × x}"
    When the user writes "Hello."
    Then the description of subagent for the root says "- wordy: xxx"
    And the description of subagent for the root has under 6600 characters

  @RF01 @RF01.2 @RF03 @RF03.1 @RF03.2 @real
  Scenario Outline: The child has the tools that the author meant, and no more
    Given the user has the role "limited" with "<written>"
    When the root has delegated to "a" as "limited"
    Then the tools of "a" are exactly <tools>

    Examples:
      | written                                | tools            |
      | tools: Read, Grep, Glob                | read, grep, find |
      | disallowedTools: [Write, Edit, Bash]   | read             |
      | tools: Read, Bash\nreadonly: true      | read             |
      | deny-tools: Read\nreadonly: true       | nothing          |
      | tools: none                            | nothing          |
      | tools: -Bash, +LS                      | read, edit, write, ls |

  @RF03 @RF03.1 @real @extra
  Scenario: The roles of Pi's own example load
    Given Pi's example "subagent/agents" is copied to "/home/user/.pi/agent/agents"
    And the scripted provider offers "large" and "claude-haiku-4-5"
    When the user writes "Hello."
    Then the description of subagent for the root says "- planner: …- reviewer: …- scout: …- worker: "
    When the root has delegated to "a" as "scout"
    Then the tools of "a" are exactly read, grep, find, ls, bash
    And "a" uses the model "claude-haiku-4-5" with thinking off
    And what the user was told is empty

  @RF03 @RF03.3 @real
  Scenario: A listed tool that the child turned out not to have is named in its report
    Given the user has the role "surfer" with "tools: Read, WebFetch"
    And the root has delegated to "a" as "surfer"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "did not have: WebFetch."

  @RF06 @RF06.1
  Scenario Outline: A setting file loads however it is saved
    Given the file "/home/user/.pi/agent/subagents/setting.json":
      """
      {
        "$schema": "./setting.schema.json",
        "max_live_agents": 3
      }
      """
    And "/home/user/.pi/agent/subagents/setting.json" is saved <how>
    When the user writes "Hello."
    Then the description of subagent for the root says "At most 3 agents"

    Examples:
      | how        |
      | unchanged  |
      | with a BOM |
      | with CRLF  |

  @RF06 @RF06.2
  Scenario Outline: A fault in a setting file is named, to the user and on use
    Given the file "/home/user/.pi/agent/subagents/setting.json" holds '<content>'
    When Pi starts
    Then what the user was told says 'setting.json: …<cause>'
    When the root delegates to "a"
    Then the call fails with INVALID_CONFIG saying '/subagents/setting.json: …<cause>…/reload'

    Examples:
      | content                       | cause                                   |
      | {\n"max_depth" 2}             | not valid JSON (line 2: colon expected) |
      | {"__proto__": {"max_depth": 2}} | unknown key "__proto__"               |
      | []                            | JSON object                             |
      | {"max_depth": "2"}            | "max_depth" must be a whole number      |
      | {"max_live_agents": 0}        | from 1 to 1024, not 0                   |
      | {"ui_timeout_ms": 1e12}       | "ui_timeout_ms" must be                 |
      | {"external_directory": "/x"}  | must be a list                          |
      | {"maxDepth": 2}               | did you mean "max_depth"?               |
      | {"external_directories": []}  | did you mean "external_directory"?      |
      | {"colour": "red"}             | unknown key "colour" (the keys are      |

  @RF06 @RF06.3
  Scenario: A misnamed setting file gets a warning
    Given the file "/home/user/.pi/agent/subagents/settings.json" holds '{"max_live_agents": 3}'
    When Pi starts
    Then what the user was told says "settings.json is ignored: the file must be named setting.json"
    When the user writes "Hello."
    Then the description of subagent for the root says "At most 8 agents"
