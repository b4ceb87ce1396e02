Feature: What a model reads is short and true, and what the user reads is meant for them

  Rule: A request gains one status list at most

    @BILL02 @BILL02.1 @BILL02.3 @fake @real @process
    Scenario: Of the results of one turn, the last has the list and the hint
      When the root delegates to "a", "b" and "c" in one turn
      Then what is new in the last request of the root says 'Task submitted to "c"…Your subagents: 3, 3 running'
      And what is new in the last request of the root says "Your subagents" once
      And what is new in the last request of the root says "isSteer" once
      And the result's details include delegation_status.activeDirectSubagentCount 3

    @BILL02 @BILL02.1 @fake @real @process @extra
    Scenario: A lead's results have one list too
      Given the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "lead" as "lead"
      When "lead" delegates to "x" and "y" in one turn
      Then what is new in the last request of "lead" says "Your subagents: 2, 2 running"
      And what is new in the last request of "lead" says "Your subagents" once

    @BILL02 @BILL02.1
    Scenario: The list follows the last result even if that call was refused
      When the root makes these calls in one turn:
        | subagent | {"name": "a", "prompt": "Go."} |
        | subagent | {"name": "b"}                  |
      Then the call fails with INVALID_ARGUMENT saying "Your subagents: 1, 1 running"

    @BILL02 @BILL02.1 @BILL02.2 @fake @real
    Scenario: When a report follows the results, it alone has the list
      Given the root has delegated to "a"
      And the root is busy
      And "a" answers "From a."
      When the root delegates to "b"
      Then what is new in the last request of the root says "From a.…- b (role: general): running\n- a (role: general): done"
      And what is new in the last request of the root says "Your subagents" once

    @BILL02 @BILL02.2
    Scenario: The list is as things stand when the model reads it, and not when the task ended
      Given the root has 2 running agents
      And the root is busy
      And "agent-1" answers "Done."
      When the root asks "agent-1" "Again."
      Then the root is given a report from "agent-1" saying "Your subagents: 2, 2 running"

    @BILL02 @BILL02.2
    Scenario: The results of calls that wait end with a list on which all are done
      Given the user sets toolset to "full"
      And the root makes these calls in one turn:
        | subagent | {"name": "a", "prompt": "Go.", "wait": true} |
        | subagent | {"name": "b", "prompt": "Go.", "wait": true} |
      When these agents answer "Done." one after the other: "b", "a"
      Then what is new in the last request of the root says "Your subagents: 2, 0 running"
      And what is new in the last request of the root does not say ": running"

    @BILL02 @BILL02.3
    Scenario: No hint is given on steering an agent that has ended
      Given the user sets toolset to "full"
      And the root makes these calls in one turn:
        | subagent | {"name": "a", "prompt": "Go."}               |
        | subagent | {"name": "b", "prompt": "Go.", "wait": true} |
      When these agents answer "Done." one after the other: "a", "b"
      Then what is new in the last request of the root does not say "isSteer"

    @BILL02 @BILL02.1 @BILL02.3
    Scenario: Of reports that are read together, the last has the list and the hint
      Given the root has 3 running agents
      When these agents answer at the same moment: "agent-1", "agent-2", "agent-3"
      Then what is new in the last request of the root says "Your subagents: 3, 0 running" once
      And what is new in the last request of the root says "can be asked again" once
      And the root is given a report from "agent-1"
      And the report's details include delegation_status.directSubagentCount 3

    @BILL02 @BILL02.4 @MB06 @MB06.2
    Scenario: The text names ten agents, running ones first, and the details name all
      Given the root has delegated to "oldest"
      And the root has 11 idle agents
      When the root delegates to "newest"
      Then the result says "Your subagents: 13, 2 running\n- oldest (role: general): running\n- newest (role: general): running\n- agent-4 (role"
      And the result says "- agent-11 (role: general): done\n(3 more are not listed; their names still work)"
      And the result's details include delegation_status.omittedCount 0

  Rule: A report has the whole answer

    Background:
      Given the user has the role "careful" with "verify: /work/check"
      And the root has delegated to "a" as "careful"
      And "a" answers "The long account."

    @BILL05 @BILL05.1
    Scenario: An answer that a check sent back is in the report, before the last
      When the file "/work/check" holds ""
      And "a" answers "Fixed. The rest is as above."
      Then the root is given a report from "a" saying "before a check sent it back:\n> The long account.\n\nIts last answer:\n> Fixed."
      And the report's details include result "Fixed. The rest is as above." and earlierAnswers listing "The long account."

    @BILL05 @BILL05.1
    Scenario: An answer that a check sent back outlasts a crash
      Given Pi is killed
      And the user resumes the session
      And the user writes "/agents continue"
      When the file "/work/check" holds ""
      And "a" answers "Fixed."
      Then the root is given a report from "a" saying "The long account.…Fixed."

    @BILL05 @BILL05.1
    Scenario: An answer that is still the agent's last text is there once
      When the user writes "/agents stop a"
      Then the root is given a report from "a"
      And the report says "The long account." once

  Rule: Nothing that a model reads misleads it

    @BILL05 @BILL05.2
    Scenario: A model that cannot stop an agent is told that a steer does not, and how the user can
      Given the root has delegated to "a"
      Then the description of ask_subagent for the root says "A steer stops nothing…/agents stop NAME"
      When the root steers "a" with "Stop."
      Then the result says "A steer stops nothing…/agents stop a"

    @BILL05 @BILL05.2
    Scenario: A model that has stop_subagent is not sent to the user
      Given the user sets toolset to "full"
      And the root has delegated to "a"
      When the root steers "a" with "Stop."
      Then the result does not say "/agents stop"
      And the description of ask_subagent for the root does not say "/agents stop"

    @BILL05 @BILL05.3
    Scenario: The evidence of an agent that ran a command does not suggest that nothing changed
      Given the user sets toolset to "full"
      And the root has delegated to "a"
      And "a" runs "git mv old new"
      When "a" answers "Renamed."
      Then the root is given a report from "a" saying "Evidence: ran 1 command, which may have changed files."

    @BILL05 @BILL05.4
    Scenario: Each role says whether it can run commands
      Given the user has the role "reader" with "description: Reads\ntools: read, grep"
      And the user writes "Hello."
      Then the description of subagent for the root says:
        | - explore: …(cannot run commands)\n- general: |
        | - general: …(can run commands)\n- implement:  |
        | - implement: …(can run commands)\n- review:   |
        | (cannot run commands)\n- reader               |
        | - reader: Reads (cannot run commands)         |

    @BILL05 @BILL05.4 @real @extra
    Scenario: No role claims a shell that the user has denied
      Given Pi is started with "--exclude-tools bash"
      And the user writes "Hello."
      Then the description of subagent for the root does not say "(can run commands)"

    @BILL05 @BILL05.5 @real
    Scenario: An agent with a schema is told to submit its result, and not to reply
      Given the user sets toolset to "full"
      When the root delegates "Go." to "a" with output_schema.type "object"
      Then the system prompt of "a" says "End by calling submit_result"
      And the system prompt of "a" does not say "last reply"
      And the description of message_parent for "a" does not say "last reply"

  Rule: Advice for a model is not shown to the user

    @BILL05 @BILL05.6
    Scenario: At a cost cap the model is told to do the work, and the user how to raise the cap
      Given the user sets max_session_cost to 0.01
      And the root has an idle agent "a"
      When the root delegates to "b"
      Then the call fails with COST_LIMIT saying "Do the work yourself, or ask the user to raise it."
      When the user writes "@a Again."
      Then what the user was told says "has been reached. To raise it: /agents settings"
      And what the user was told does not say "yourself"

    @BILL05 @BILL05.6 @real @tui @extra
    Scenario: The cards of a refusal and of a stopped agent give the user no advice that is meant for the model
      Given the user sets max_live_agents to 1 and max_queued_tasks to 0
      And the root has delegated to "a"
      When the root delegates to "b"
      Then the call fails with LIVE_AGENT_LIMIT saying "do the work yourself"
      When the user writes "/agents stop a"
      Then the screen says "slots of the tree are in use…Stopped by you."
      And the screen does not say "yourself"
      And the screen does not say "Do not restart"
