Feature: Delegating a task
  The root's model hands a task to a named agent and carries on. The result comes back by itself.

  @A01 @RP02 @fake @real
  Scenario: The call returns while the child still works, and its report wakes the root
    When the root delegates "Count the tests." to "counter"
    Then the call succeeds
    And the conversation sent for "counter" says "Count the tests."
    And the root has no report from "counter"
    When "counter" answers "There are 42."
    Then the root is given a report from "counter" saying "There are 42."
    And reports have cost the root 1 model call

  @A02 @real
  Scenario: With no settings the model gets two tools, at a small cost
    Then the tools of the root are exactly read, bash, edit, write, subagent, ask_subagent
    And subagent takes name, prompt, agent_type, thinking, cwd and requires name, prompt
    And ask_subagent takes name, prompt, isSteer and requires name, prompt
    And the extension adds at most 3600 characters to a root request

  @CWD01 @TOOL07 @P03 @fake @real
  Scenario: The result names the agent, its role, its directory and the status
    When the root delegates to "scout" as "explore"
    Then the result says "- scout (role: explore): running"
    And the result's details are:
      """
      {
        "ok": true, "name": "scout", "agent_type": "explore", "cwd": "/work/app",
        "status": "submitted", "thinking": "medium",
        "delegation_status": {
          "activeDirectSubagents": [{ "name": "scout", "agentType": "explore" }],
          "activeDirectSubagentCount": 1,
          "directSubagents": [{ "name": "scout", "agentType": "explore", "state": "running" }],
          "directSubagentCount": 1, "omittedCount": 0, "liveAgents": 1, "maxLiveAgents": 8
        }
      }
      """

  @TOOL07
  Scenario: A busy agent and a full tree both answer with the status
    Given the user's subagent settings are {"max_live_agents": 1}
    And the root has delegated to "a"
    When the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying "- a (role: general): running"
    And the result's details include {"delegation_status": {"activeDirectSubagentCount": 1}}
    When the root delegates to "b"
    Then the call fails with LIVE_AGENT_LIMIT saying "1 of 1"
    And the result's details include {"delegation_status": {"liveAgents": 1, "maxLiveAgents": 1}}

  @P03
  Scenario: The count of live agents says when some are still opening
    Given the root has delegated to "a"
    And opening is paused
    When the root delegates to "b"
    And "a" answers "Done."
    And opening resumes
    Then the root is given a report from "a" saying "Your subagents: 1, 0 running…1 of 8, including 1 still opening"
    And the report's details include {"delegation_status": {"directSubagents": [{"name": "a"}], "directSubagentCount": 1, "liveAgents": 1}}

  @P01 @TOOL06
  Scenario: The descriptions say how to work with subagents
    Then the description of subagent for the root says:
      | works in the background and reports by itself                                            |
      | Start independent tasks in one turn                                                      |
      | keep them from overlapping                                                               |
      | Don't poll or redo them                                                                  |
      | Hold your final answer until the relevant reports are in                                 |
      | For related follow-up work, prefer ask_subagent to reuse a directly owned idle subagent. |
      | At most 8 agents                                                                         |
    But the description of subagent for the root does not say "teer"
    And the description of subagent for the root does not say "not create"
    And the description of ask_subagent for the root says "by name…isSteer: true"
    When the root delegates to "a"
    Then the result says 'ask_subagent with name "a" and isSteer: true'

  @TOOL01
  Scenario: The description lists the caller's roles, without their prompts
    Given the user has the role "reviewer" with "description: Reviews a diff"
    Then the description of subagent for the root says "- explore: Searches…- general: …- reviewer: Reviews a diff"
    But the description of subagent for the root does not say "You are the reviewer"

  @TOOL05
  Scenario: The description stays the same while agents come and go, and is not stored
    Given the root has an idle agent "a"
    And the user has the role "late" with "description: Added in mid-session"
    And the root has delegated to "b"
    Then the root has always been sent the same system prompt and tools
    And no file under "/home/user/.pi/agent/subagents" contains "prefer ask_subagent"

  @ENV03 @fake @real
  Scenario: Empty optional arguments count as omitted
    When the root calls subagent with {"name": "a", "prompt": "Go.", "agent_type": "", "thinking": null, "cwd": ""}
    Then the result's details include {"ok": true, "agent_type": "general", "thinking": "medium", "cwd": "/work/app"}

  @ENV03
  Scenario Outline: Bad arguments are refused, and take no name
    When the root calls <tool> with <arguments>
    Then the call fails with INVALID_ARGUMENT saying '<message>'
    When the root delegates to "a"
    Then the result's details include {"ok": true, "delegation_status": {"liveAgents": 1}}

    @fake @real
    Examples: Where Pi alone would coerce or pass them
      | tool         | arguments                                          | message                       |
      | subagent     | {"name": null, "prompt": "Go."}                    | "name" is required            |
      | ask_subagent | {"id": "a", "prompt": "Go."}                       | use "name"                    |
      | subagent     | {"name": "a", "prompt": "Go.", "thinking": "lots"} | one of off, low, medium, high |

    Examples: Others
      | tool         | arguments                                        | message                  |
      | subagent     | {"name": "  ", "prompt": "Go."}                  | "name" is required       |
      | subagent     | {"name": "a", "prompt": ""}                      | "prompt" is required     |
      | subagent     | {"name": "a"}                                    | "prompt" is required     |
      | subagent     | {"name": {"first": "a"}, "prompt": "Go."}        | "name" must be text      |
      | subagent     | {"name": "a", "prompt": "Go.", "model": "small"} | Unknown argument "model" |
      | ask_subagent | {"name": "a", "prompt": "Go.", "isSteer": "hm"}  | must be true or false    |

  @ENV03
  Scenario Outline: A name or a prompt past its limit is refused
    When the root calls subagent with a <argument> of <length> characters
    Then the call fails with INVALID_ARGUMENT saying "at most <limit> characters"

    Examples:
      | argument | length  | limit   |
      | name     | 1001    | 1000    |
      | prompt   | 1000001 | 1000000 |

  @C02 @fake @real
  Scenario: A root that is not saved cannot have agents
    Given Pi is started with "--no-session"
    And the root is busy
    When the root delegates to "a"
    Then the conversation sent for the root says "ROOT_SESSION_NOT_PERSISTENT…without --no-session"
