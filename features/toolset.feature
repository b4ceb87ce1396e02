Feature: The full toolset
  With "toolset": "full" a model can also stop, wait for and list its agents, and a child can write to its parent.

  Background:
    Given the probe extension is installed
    And the user sets toolset to "full"
    And the user has the role "lead" with "allowSubagents: true"

  @CT01 @CT01.1 @CT01.2 @fake @real @process
  Scenario: A stop ends the subtree, returns the work so far, and sends no report
    Given work is paused
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" says "Half done." and calls work
    And something has reached work
    When the root stops "lead"
    Then the result says "aborted…You stopped it.…Half done.…Live agents in the whole tree: 0"
    And "lead > x" is not calling its model
    When the root has asked "lead" "Carry on."
    Then the root has no report from "lead"

  @CT01 @CT01.3 @fake @real
  Scenario: Removing frees the name and keeps the history file
    Given the root has delegated to "a"
    When the root stops and removes "a"
    Then the result says "removed…Your subagents: 0"
    When the root has delegated to "a"
    Then the store holds 2 histories

  @CT01 @CT01.3
  Scenario: If removing fails, the agent stays and its report is not lost
    Given the root has delegated to "a"
    And the disk is full
    When the root stops and removes "a"
    Then the call fails with STORE_ERROR
    And the root is given a report from "a" saying "You stopped it."

  @CT01 @CT01.1
  Scenario: A model cannot stop the user's side chat
    Given the root has an idle agent "a"
    And the user says "Why?" in the window of "a"
    When the root stops "a"
    Then the call fails with SUBAGENT_BUSY saying "side chat"

  @CT01 @CT01.1 @CT02 @CT02.1 @CT03
  Scenario Outline: A caller reaches only its direct children
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When the root calls <tool> with <arguments>
    Then the call fails with SUBAGENT_NOT_FOUND saying '"lead"'

    Examples:
      | tool           | arguments        |
      | stop_subagent  | {"name": "x"}    |
      | wait_subagents | {"names": ["x"]} |
      | list_subagents | {"name": "x"}    |

  @CT02 @CT02.1 @CT02.5 @fake @real @extra
  Scenario: Waiting for all returns each report inline, and none arrives again
    Given the root has 2 running agents
    When the root waits for its subagents
    And "agent-2" answers "Second."
    Then the call has not returned
    When "agent-1" answers "First."
    Then the result says "Second.…First."
    And reports have cost the root 0 model calls
    And the root has no report from "agent-1"
    And the root has no report from "agent-2"

  @CT02 @CT02.1 @CT02.5 @fake @real
  Scenario: Waiting for any returns the first of those named, and the others report as usual
    Given the root has 3 running agents
    When the root waits for its subagents with names listing "agent-1", "agent-2" and until "any"
    And "agent-3" answers "Third."
    And "agent-2" answers "Second."
    Then the result says "Second."
    And the result does not say "Third."
    And the root is given a report from "agent-3"
    And the root has no report from "agent-2"

  @CT02 @CT02.2 @fake @real
  Scenario: A timeout stops nothing
    Given the root has delegated to "a"
    When the root waits for its subagents with timeout_ms 1
    And 0.001 seconds pass
    Then the result's details include reason "timeout" and reports listing nothing
    When "a" answers "Late."
    Then the root is given a report from "a" saying "Late."

  @CT02 @CT02.5
  Scenario Outline: A wait that ends just as a report lands leaves it in the mailbox
    Given the root has 2 running agents
    And the root waits for its subagents with timeout_ms 1000
    And "agent-1" answers "Landed."
    When <the wait ends>
    Then the result does not say "Landed."
    And the root has 1 report from "agent-1"

    Examples:
      | the wait ends        |
      | 1 second passes      |
      | the user presses Esc |

  @CT02 @CT02.4 @fake @real @extra
  Scenario: A wait returns when the user writes
    Given the root has delegated to "a"
    And the root waits for its subagents
    When the user writes "Change of plan."
    And 0.05 seconds pass
    Then the result's details include reason "message"
    And the conversation sent for the root says "Change of plan."

  @CT02 @CT02.4 @fake @real @extra
  Scenario: A child's wait returns when it is steered, even if the steer came first
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the root steers "lead" with "Hurry."
    When "lead" waits for its subagents
    Then the conversation sent for "lead" says "a message for you…Hurry."

  @CT02 @CT02.1
  Scenario: With nothing to wait for, the answer comes at once
    Given the root has an idle agent "a"
    When the root waits for its subagents
    Then the result says "Nothing to wait for"

  @CT02 @CT02.5 @CT05 @CT05.1
  Scenario: A follow-up that races a held report loses neither answer, and repeats neither
    Given the root has delegated to "a"
    And the root is busy
    And "a" answers "One."
    When the root calls ask_subagent with name "a", prompt "Again." and wait true
    And "a" answers "Two."
    Then the result says "Two."
    And the result does not say "One."
    And the root is given a report from "a" saying "One."
    And the root has 1 report from "a"

  @CT03
  Scenario: The list shows the caller's subtree and no more
    Given the root has an idle agent "other"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "sub" as "lead"
    And "lead > sub" has delegated to "x"
    And 65 seconds pass
    When "lead" lists its subagents
    Then the result is:
      """
      - sub (role: lead): running, thinking, 1m05s, 1.1k tokens, $0.01
        - x (role: general): running, thinking, 1m05s
      """
    When the root calls list_subagents with name "other"
    Then the result's details include {"agents": [{"path": ["other"], "state": "done", "usage": {"input": 1000}}]}

  @CT04 @CT04.1 @fake @real
  Scenario: A question reaches the direct parent while the child carries on
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" ended its turn
    When "lead > x" sends its parent "Tabs or spaces?"
    Then the call succeeds
    And "lead > x" is calling its model
    And the conversation sent for "lead" says '[Subagent message…"x"…Tabs or spaces?…isSteer'
    And the conversation sent for the root does not say "Tabs or spaces?"

  @CT02 @CT02.3 @CT04 @CT04.2 @fake @real
  Scenario: A question ends the parent's wait, once
    Given the root has delegated to "a"
    And the root waits for its subagents
    When "a" sends its parent "Tabs or spaces?"
    Then the conversation sent for the root says "Tabs or spaces?"
    When "a" answers "Tabs, then."
    Then the root is given a report from "a"
    And the conversation sent for the root says "Tabs or spaces?" once

  @CT04 @CT04.1
  Scenario: In a side chat there is no parent to write to
    Given the root has an idle agent "a"
    And the user says "Why?" in the window of "a"
    When "a" sends its parent "Psst."
    Then the call fails with DELEGATION_DISABLED saying "talking with the user"

  @CT04 @CT04.3 @real @extra
  Scenario Outline: A role's list governs the new tools, but message_parent stays unless it is denied
    Given the user has the role "r" with "allowSubagents: true\n<keys>"
    When the root has delegated to "a" as "r"
    Then the tools of "a" are exactly <tools>

    Examples:
      | keys                                                                       | tools                                    |
      | tools: [subagent, wait_subagents]                                          | subagent, wait_subagents, message_parent |
      | disallowedTools: [message_parent, subagent, bash, edit, write, work, ui]   | read                                     |

  @CT04 @CT04.3 @real
  Scenario: A role with no tools gains message_parent and nothing else
    Given the user has trusted "/work/app"
    And the project "/work/app" has the MCP server "notes" with direct exposure
    And the user has the role "r" with "tools: []"
    When the root has delegated to "a" as "r"
    Then the tools of "a" are exactly message_parent

  @CT04 @CT04.2 @CT05 @CT05.1 @fake @real @extra
  Scenario: Foreground calls run side by side, and each returns its own child's mail
    When the root makes these calls in one turn:
      | subagent | {"name": "a", "prompt": "Go.", "wait": true} |
      | subagent | {"name": "b", "prompt": "Go.", "wait": true} |
    And "b" sends its parent "Halfway."
    And "b" answers "From b."
    And "a" answers "From a."
    Then the conversation sent for the root says "From a.…Halfway.…From b."
    And the root has no report from "a"
    And the root has no report from "b"

  @CT05 @CT05.2 @fake @real
  Scenario: Aborting a foreground call stops the child
    Given the root delegates "Go." to "a" and waits
    And "a" is calling its model
    When the user presses Esc
    Then the call fails with ABORTED
    And "a" is not calling its model
    And a report from "a" is recorded and shown in the root's conversation
    And its outcome is aborted

  @CT05 @CT05.1 @real
  Scenario: The example script fans out and chains through Pi's codemode
    Given Pi's settings include defaultTools listing "read", "codemode"
    When the root runs the example "fan-out.js" in codemode
    And "review-tests" answers "No test of empty input."
    And "review-security" answers "Nothing found."
    And "review-style" answers "Long lines."
    Then the conversation sent for "summary" says "Nothing found.…No test of empty input.…Long lines."
    When "summary" answers "Add a test."
    Then the result says "Script completed…Add a test."
    And the root has no report from "summary"

  @CT06 @CT06.1 @CT06.2 @real
  Scenario: model and tools take effect, and last
    Given the user has the role "r" with "model: scripted/large\ntools: [read, grep, bash]"
    When the root delegates "Go." to "a" as "r" with model "small" and tools listing "Read", "grep"
    And "a" answers "Done."
    And the root has asked "a" "Again."
    Then "a" uses the model "small" with thinking medium
    And the tools of "a" are exactly read, grep, message_parent

  @CT06 @CT06.2
  Scenario: tools cannot give another shell to a role that is denied bash
    Given the user has the role "careful" with "disallowedTools: [bash]"
    When the root delegates "Go." to "a" as "careful" with tools listing "powershell"
    Then the call fails with INVALID_ARGUMENT saying "does not allow powershell"

  @CT06 @CT06.1 @real @extra
  Scenario: An unknown model is an error that lists the known ones
    When the root delegates "Go." to "a" with model "gigantic"
    Then the call fails with MODEL_UNAVAILABLE saying "scripted/small"

  @CT06 @CT06.2
  Scenario: Leaving out a role's MCP tools does not let in every server's
    Given the user has the role "r" with "tools: [codemode, mcp__notes__read]"
    When the root delegates "Go." to "a" as "r" with tools listing "codemode"
    Then the stored record of "a" includes roleSnapshot.tools listing "codemode" and roleSnapshot.disallowedTools listing "mcp__*", "*_mcp_resource*"

  @CT06 @CT06.3 @fake @real
  Scenario: timeout_ms limits the task
    When the root delegates "Go." to "a" with timeout_ms 1
    And 0.001 seconds pass
    Then the root is given a report from "a" saying "time limit of 1 ms"
    And its outcome is incomplete

  @CT02 @CT02.2 @CT06 @CT06.2
  Scenario Outline: Bad arguments are refused at once
    Given the user has the role "r" with "tools: [read, grep]"
    When the root calls <tool> with <arguments>
    Then the call fails with INVALID_ARGUMENT saying '<cause>'

    Examples:
      | tool           | arguments                                                                  | cause                    |
      | subagent       | {"name": "a", "prompt": "Go.", "agent_type": "explore", "tools": ["Bash"]} | does not allow bash      |
      | subagent       | {"name": "a", "prompt": "Go.", "agent_type": "r", "tools": ["r*"]}         | does not allow r*        |
      | subagent       | {"name": "a", "prompt": "Go.", "agent_type": "r", "tools": ["+bash"]}      | plain names              |
      | subagent       | {"name": "a", "prompt": "Go.", "timeout_ms": -1}                            | "timeout_ms" must be     |
      | wait_subagents | {"timeout_ms": -5}                                                         | "timeout_ms" must be     |
      | wait_subagents | {"timeout_ms": "soon"}                                                     | "timeout_ms" must be     |
      | ask_subagent   | {"name": "a", "prompt": "Go.", "isSteer": true, "wait": true}              | A steer has no report    |

  @CT07 @CT07.1 @CT07.2 @CT07.3 @real @process
  Scenario: A fork sees the parent's conversation, with no dangling call, and changes nothing in it
    Given the file "/work/app/note.txt" holds "The password is swordfish."
    And the root calls read with path "note.txt"
    And the call succeeds
    When the root delegates "What is it?" to "a" with context "fork" and model "small"
    Then the conversation sent for "a" says "Go ahead.…swordfish…a copy of your parent's conversation…What is it?"
    And the tool calls sent for "a" are read, each directly followed by its result
    And the conversation sent for the root does not say "a copy of"
    And the history of the root does not say "a copy of your parent"

  @CT07 @CT07.1 @real @process @extra
  Scenario: A fork is charged nothing for its copy, and keeps its own model
    Given the file "/work/app/note.txt" holds "The password is swordfish."
    And the root calls read with path "note.txt"
    And the call succeeds
    When the root delegates "What is it?" to "a" with context "fork" and model "small"
    And the provider of "a" fails with "Not today"
    And the root is given a report from "a"
    Then the report's details include result "" and usage.cost 0
    When the root has asked "a" "Again."
    Then "a" uses the model "small" with thinking medium

  @CT07 @CT07.1 @real @extra
  Scenario: A fork too large for the chosen model is refused
    Given the scripted provider offers "large" and "small" with contextWindow 2000
    And the root answers "{10000 × x}"
    When the root delegates "Go." to "a" with context "fork" and model "small"
    Then the call fails with INVALID_ARGUMENT saying "too large for scripted/small"
    And the store holds 0 histories

  @CT01 @CT01.3
  Scenario: Esc during a removal does not hide that it happened
    Given the root has an idle agent "a"
    And the root has asked "a" "Again."
    And closing is paused
    And the root stops and removes "a"
    And saving is paused
    And closing resumes
    When the user presses Esc
    And saving resumes
    Then the result says "It is removed"

  @CT05 @CT05.2
  Scenario: An aborted foreground call returns only once it has been rolled back
    Given saving is paused
    And the root delegates "Go." to "a" and waits
    When the user presses Esc
    Then the call has not returned
    When saving resumes
    Then the call fails with ABORTED

  @CT05 @CT05.2
  Scenario: A foreground call whose agent a reload ends does not claim to have finished
    Given the user sets on_reload to "stop"
    And the root delegates "Go." to "a" and waits
    When the user writes "/reload"
    Then the call fails with ROOT_CLOSING

  @CT03 @FAN01 @FAN01.2 @P03 @P03.4
  Scenario: A queued task is listed as that, and counts as opening once it has a slot
    Given the user sets max_live_agents to 1
    And the root has delegated to "a"
    And the root delegates to "b"
    When the root calls list_subagents with name "b"
    Then the result's details include {"agents": [{"state": "queued", "activity": "queued"}]}
    When "a" answers "Done."
    Then the root is given a report from "a" saying "Live agents in the whole tree: 1 of 1, including 1 still opening"

  @FAN05 @FAN05.5
  Scenario: A cap on a model with no price gets a warning in the result, and no other call does
    When the root delegates "Go." to "a" with model "free" and max_cost 1
    Then the result says "Pi knows no price for scripted/free, so no cost cap can stop it."
    When the root delegates "Go." to "b" with model "free"
    Then the result says "isSteer: true.\n\nYour subagents: 2"
