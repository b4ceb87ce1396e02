Feature: A process per agent
  With process isolation a child is a Pi process of its own. It behaves like any other child, and its crash or its
  refusal to stop harms nobody else. Scenarios tagged @process in other features run a second time with every child in
  a process.

  Background:
    Given the user has the role "apart" with "isolation: process"
    And the user has the extension "trouble.ts":
      """
      import fs from "node:fs";
      const tool = (name, act) => ({ name, description: name, parameters: { type: "object", properties: {} },
        execute: async () => ({ content: [{ type: "text", text: String(await act()) }] }) });
      const never = () => new Promise(() => {});
      const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      const cue = () => fetch(`${process.env.SCRIPTED_URL}/pause/work`);
      export default (pi) => {
        pi.registerTool(tool("throw_later", () => { setTimeout(() => { throw new Error("Boom in a timer"); }); return never(); }));
        pi.registerTool(tool("freeze", () => cue().then(block)));
        pi.registerTool(tool("freeze_at_exit", () => void process.on("exit", block)));
        pi.registerTool(tool("command_line", () => process.argv));
        pi.registerTool(tool("drop_dead", () => cue().then(() => process.kill(process.pid, "SIGKILL"))));
        pi.registerTool(tool("die_noisily", () => { fs.writeSync(2, `${"warning\n".repeat(1000)}THE CAUSE\n`); process.exit(3); }));
        pi.registerTool(tool("print_junk", () => fs.writeSync(1, "{not json\n\x1b[2J")));
        pi.registerTool(tool("junk_on_channel", () => { fs.writeSync(3, "{not json\n"); return never(); }));
        pi.registerTool(tool("die_in_mid_line", () => { fs.writeSync(3, '{"id":1,"val'); process.exit(3); }));
      };
      """

  @ISO01 @ISO01.1 @real
  Scenario: The child has a process of its own for as long as it has a task
    Given the root has delegated to "a" as "apart"
    When "a" runs "echo $PPID > agent.pid"
    Then the process in "/work/app/agent.pid" is not the root's
    When "a" answers "Done."
    Then the root is given a report from "a" saying "Done."
    And the process in "/work/app/agent.pid" is gone
    And the root has asked "a" "Again."
    And the conversation sent for "a" says "Done.…Again."

  @ISO01 @ISO01.1 @real @extra
  Scenario: A child's process gets its task as text, and the key without a command line
    Given Pi is started with "--provider keyless --model locked --api-key secret-key"
    When the root delegates "/quit $(id)" to "a" as "apart"
    Then "a" sends the key "secret-key"
    And the conversation sent for "a" says "/quit $(id)"
    When "a" calls command_line
    Then the result says "--mode"
    And the result does not say "secret-key"

  @ISO01 @ISO01.2 @real
  Scenario: A child in a process is steered, asks the user, is stopped, and its cost counts
    Given the probe extension is installed
    And the root has delegated to "a" as "apart"
    When the root steers "a" with "Ask first."
    And "a" asks the user to confirm "Go on?"
    And the user confirms
    Then the conversation sent for "a" says "got true…Ask first."
    When the user writes "/agents stop a"
    Then the root is given a report from "a" saying "The user stopped it."
    And the report's details include usage.input 1000 and usage.output 100
    And the report does not say "killed"

  @ISO01 @ISO01.3 @real
  Scenario Outline: The argument comes before the role, and the role before the setting
    Given the user sets toolset to "full" and isolation to "<setting>"
    And the user has the role "chosen" with "<role>"
    When the root delegates "Go." to "a" as "chosen" with isolation "<argument>"
    And "a" runs "echo $PPID > agent.pid"
    Then the process in "/work/app/agent.pid" is <whose>

    Examples:
      | setting  | role                | argument | whose          |
      | process  | description: Any    |          | not the root's |
      | process  | isolation: none     |          | the root's     |
      | none     | isolation: none     | process  | not the root's |

  @ISO01 @ISO01.3 @real @extra
  Scenario: Isolation is fixed when the agent is created
    Given the user sets isolation to "process"
    And the root has an idle agent "a"
    When the user quits
    And the user sets isolation to "none"
    And the user resumes the session
    And the root has asked "a" "Again."
    And "a" runs "echo $PPID > agent.pid"
    Then the process in "/work/app/agent.pid" is not the root's

  @ISO02 @ISO02.1 @ISO02.2 @ISO02.3 @real
  Scenario Outline: A crash is a failed report, the others carry on, and the agent can be asked again
    Given the root has delegated to "a" as "apart"
    And the root has delegated to "b" as "apart"
    When "a" says "Half way." and calls <tool>
    Then the root is given a report from "a" saying "<cause>…Half way."
    And its outcome is failed
    When "b" answers "Done."
    Then the root is given a report from "b" saying "Done."
    And the lock is free
    And the root has asked "a" "Try again."
    And the conversation sent for "a" says "Half way.…Try again."

    Examples:
      | tool            | cause                                       |
      | throw_later     | exited with code 1…Boom in a timer          |
      | die_in_mid_line | exited with code 3                          |
      | junk_on_channel | sent something that is no message…{not json |

  @ISO02 @ISO02.1 @real @extra
  Scenario: A crash after much noise gives the end of stderr
    Given the root has delegated to "a" as "apart"
    When "a" calls die_noisily
    Then the root is given a report from "a" saying "failed…THE CAUSE"
    And the report has under 4000 characters

  @ISO02 @ISO02.2 @real @extra
  Scenario: What a child prints does no harm
    Given the root has delegated to "a" as "apart"
    When "a" calls print_junk
    And "a" answers "Done."
    Then the root is given a report from "a" saying "completed…Done."

  @ISO02 @ISO02.1 @real @extra
  Scenario: A crash ends the child's commands
    Given the root has delegated to "a" as "apart"
    And work is paused
    And "a" makes these calls in one turn:
      | bash | {"command": "echo $PPID > agent.pid; echo $$ > pid; sleep 600"} |
      | drop_dead | {} |
    And the process in "/work/app/pid" is running
    When work resumes
    Then the root is given a report from "a" saying "failed…was ended by SIGKILL"
    And the process in "/work/app/pid" is gone

  @ISO02 @ISO02.1 @real @extra
  Scenario: A parent that dies while it waits is reported at once, and its children are stopped
    Given the user has the role "lead" with "isolation: process\nallowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" runs "echo $PPID > agent.pid"
    And "lead" has delegated to "x"
    And "lead" ends its turn
    When the user runs "kill -9 $(cat agent.pid)"
    Then the root is given a report from "lead" saying "failed…SIGKILL"
    And "lead > x" is not calling its model
    And the lock is free

  @ISO02 @ISO02.1 @real @extra
  Scenario: A child that cannot start is an error, and leaves nothing
    Given an extension answers the launch event with "launch.env.NODE_OPTIONS = '--no-such-option'"
    When the root delegates to "a" as "apart"
    Then the call fails with SUBAGENT_START_FAILED saying "exited with code 9…--no-such-option"
    And the store holds 0 histories
    And the lock is free

  @ISO03 @ISO03.1 @real
  Scenario: A child that ignores a stop is killed, with its commands
    Given the root has delegated to "a" as "apart"
    And work is paused
    And "a" makes these calls in one turn:
      | bash | {"command": "echo $PPID > agent.pid; echo $$ > pid; sleep 600"} |
      | freeze | {} |
    And the process in "/work/app/pid" is running
    And work resumes
    When the user writes "/agents stop a"
    Then the root is given a report from "a" saying "aborted…The user stopped it…did not stop…was killed"
    And the process in "/work/app/agent.pid" is gone
    And the process in "/work/app/pid" is gone
    And the root has asked "a" "Again."

  @ISO03 @ISO03.1 @real @extra
  Scenario: A child that has answered and hangs as it exits is killed, and its answer counts
    Given the root has delegated to "a" as "apart"
    And "a" runs "echo $PPID > agent.pid"
    And "a" calls freeze_at_exit
    When "a" answers "Done."
    Then the root has 1 report from "a"
    And the root is given a report from "a" saying "completed…Done."
    And the process in "/work/app/agent.pid" is gone

  @ISO03 @ISO03.2 @real @extra
  Scenario Outline: Nothing outlives the root, even a child that is stuck
    Given the root has delegated to "a" as "apart"
    And work is paused
    And "a" makes these calls in one turn:
      | bash | {"command": "echo $PPID > agent.pid; echo $$ > pid; sleep 600"} |
      | freeze | {} |
    And the process in "/work/app/pid" is running
    And work resumes
    When <end>
    Then the process in "/work/app/agent.pid" is gone
    And the process in "/work/app/pid" is gone

    Examples:
      | end            |
      | the user quits |
      | Pi is killed   |

  @ISO03 @ISO03.2 @real
  Scenario: Killing the root ends a child's command and MCP server
    Given the user sets isolation to "process"
    And the trusted project "/work/app" allows "/work/b"
    And the user has trusted "/work/b"
    And the project "/work/b" has the MCP server "loud" with direct exposure
    And the root has delegated to "b" in "/work/b"
    And "b" runs "echo $$ > pid; sleep 600"
    And the process in "/work/b/pid" is running
    And the process in "/work/b/mcp.pid" is running
    When Pi is killed
    Then the process in "/work/b/pid" is gone
    And the process in "/work/b/mcp.pid" is gone

  @ISO04 @real
  Scenario: Processes and in-process children nest, under the root's limits and lock
    Given the user sets max_live_agents to 3 and max_queued_tasks to 0
    And the user has the role "far" with "isolation: process\nallowSubagents: true"
    And the user has the role "near" with "allowSubagents: true"
    And the root has delegated to "a" as "far"
    And "a" has delegated to "b" as "near"
    And "a > b" has delegated to "c" as "far"
    When "a > b > c" delegates to "d"
    Then the call fails with LIVE_AGENT_LIMIT
    And the lock is held
    When "a > b" runs "echo $PPID > agent.pid"
    Then the process in "/work/app/agent.pid" is the root's

  @ISO04 @real @extra
  Scenario: Reports pass up through processes and in-process children alike
    Given the user has the role "far" with "isolation: process\nallowSubagents: true"
    And the user has the role "near" with "allowSubagents: true"
    And the root has delegated to "a" as "far"
    And "a" has delegated to "b" as "near"
    And "a > b" has delegated to "c" as "far"
    When "a" ends its turn
    And "a > b" ends its turn
    And "a > b > c" answers "From c."
    Then "a > b" is given a report from "c" saying "From c."
    When "a > b" answers "From b."
    And "a" answers "From a."
    Then the root is given a report from "a" saying "From a."
    And the parent files are laid out as the format says

  @ISO05 @ISO05.1 @real
  Scenario: A listener adds to the environment and the extensions of each launch
    Given an extension at "/work/extra.ts" with the tool extra
    And an extension answers the launch event with "launch.env.LAUNCH = `${++launches} after ${launch.extensions.length}`; launch.extensions.push('/work/extra.ts')"
    And the root has an idle agent "a" as "apart"
    And the root has asked "a" "Again."
    Then the tools of "a" include extra
    When "a" runs "echo launch $LAUNCH"
    Then the result says "launch 2 after 0"
    And the root has delegated to "in-process"
    And the tools of "in-process" exclude extra

  @ISO05 @ISO05.2 @real
  Scenario Outline: An error or a malformed value refuses the launch, and is not repeated
    Given an extension answers the launch event with "<answer>"
    When the root delegates to "a" as "apart"
    Then the call fails with SUBAGENT_START_FAILED saying "pi-subagents:child-launch:v1"
    And the result does not say "hush"
    And the store holds 0 histories

    Examples:
      | answer                              |
      | launch.error = 'hush'               |
      | launch.env.TOKEN = ['hush']         |
      | launch.env.TOKEN = 'hush\u0000'     |
      | launch.extensions.push({ hush: 1 }) |
