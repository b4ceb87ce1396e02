Feature: Agents that are kept through a change of session
  They still belong to their own session. The one that shows lists them apart, and its model never hears of them.

  Background:
    Given the probe extension is installed

  @KEEP03 @KEEP03.1 @KEEP03.3 @real @tui
  Scenario: In the terminal a switch asks, and kept agents can be watched, steered and stopped
    Given the root has delegated to "a"
    When the user writes "/new"
    Then the screen says "1 agent is still at work…Keep…Stop…Stay"
    When the user presses the key Escape
    Then the screen says "Go ahead."
    When the user writes "/new"
    And the user presses the key Enter
    Then the screen says 'Kept for "Go ahead."…a[1] thinking'
    When the user opens the window of "a"
    And the user types "Use tabs.<Enter>"
    Then the screen says "Do the job.…Steering: Use tabs."
    When the user presses the keys C-x C-x
    Then "a" is not calling its model

  @KEEP03 @KEEP03.1
  Scenario Outline: The user's answer at a switch decides what becomes of the agents
    Given the user is at a terminal
    And the root has delegated to "a"
    When the user starts to change session
    And the user chooses "<answer>"
    Then "a" is <state> its model
    And the user has been shown 1 dialog

    Examples:
      | answer                 | state       |
      | Keep them working      | calling     |
      | Stop them              | not calling |
      | Stay in this session   | calling     |

  @KEEP03 @KEEP03.2 @fake @real
  Scenario: Outside the terminal a switch stops them without asking
    Given the root has delegated to "a"
    When the user starts a new session
    Then "a" is not calling its model
    And the user has been shown 0 dialogs

  @KEEP03 @KEEP03.3 @fake @real @process @extra
  Scenario: Kept agents are answered, watched and stopped from the other session
    Given the user sets on_switch to "keep"
    And the root has 2 running agents
    When the user starts a new session
    And "agent-1" asks the user to confirm "Sure?"
    Then the user is asked 'Go ahead.…> agent-1] Sure?'
    When the user confirms
    And "agent-1" answers "Found it."
    And the user writes "/agents stop agent-2"
    And the user writes "/agents"
    Then what the user was told says 'Kept for "Go ahead."…\n  agent-1 (general): done, $0.02\n  agent-2 (general): stopped'

  @KEEP04 @KEEP04.1 @KEEP04.2 @fake @real @process
  Scenario: Kept agents' reports and costs reach only their own session, once
    Given the user sets on_switch to "keep"
    And the root has 2 running agents
    When the user starts a new session
    And "agent-1" answers "Found it."
    And the user writes "/agents stop agent-2"
    And the user writes "Hello."
    Then the conversation sent for the root is:
      """
      Hello.
      """
    And the history of the root does not say "agent-1"
    When the user returns to the previous session
    Then the root is given a report from "agent-1" saying "Found it."
    And the root is given a report from "agent-2" saying "The user stopped it."
    And the root has 1 report from "agent-1"
    And the conversation sent for the root does not say "never reached you"
    And the children add 1 cents to Pi's totals, if this Pi can record that

  @KEEP04 @KEEP04.1 @fake @real @extra
  Scenario: A report that came while the user was away outlasts a quit
    Given the user sets on_switch to "keep"
    And the root has 2 running agents
    And the user starts a new session
    And "agent-1" answers "Found it."
    When the user quits
    And the user resumes the previous session
    Then the root is given a report from "agent-1" saying "Found it."
    And what the user was told says "Interrupted, with no report: agent-2."
    And "agent-2" is not calling its model

  @KEEP04 @KEEP04.1
  Scenario: A report that another window has handed over meanwhile does not come again
    Given the user sets on_switch to "keep"
    And the root has delegated to "a"
    And the user starts a new session
    And "a" answers "Found it."
    And the user resumes the previous session
    And the user writes "/agents continue"
    And the root is given a report from "a"
    When the user turns to the first window
    And the user returns to the previous session
    Then the root has 1 report from "a"

  @KEEP04 @KEEP04.1 @fake @real @extra
  Scenario: An agent that the root was waiting for is kept too
    Given the user sets on_switch to "keep" and toolset to "full"
    And the root delegates "Go." to "a" and waits
    When the user starts a new session
    Then the call fails with ABORTED
    When 1 second passes
    And the user returns to the previous session
    And "a" answers "Done."
    Then the root is given a report from "a" saying "completed"

  @KEEP04 @KEEP04.3 @real
  Scenario Outline: The model of a copy is told, once, that the agents are not its own
    Given the root has delegated to "a"
    And the user writes "A point to fork from."
    When the user <copies> the session
    And the user writes "Any news?"
    And the user writes "And now?"
    Then the conversation sent for the root says 'will not report to you, and you cannot ask them: "a"' once

    Examples:
      | copies |
      | forks  |
      | clones |

  @REL02 @real
  Scenario: The next session shares no module state with a kept agent
    Given the user sets on_switch to "keep"
    And the user has the extension "starts.ts":
      """
      let agents = 0;
      export default (pi) => {
        const self = {};
        pi.events.emit("subagents:child:identify", self);
        if (self.isChild) agents++;
        pi.registerCommand("starts", { handler: (_args, ctx) => ctx.ui.notify(`Agents on this module: ${agents}`) });
      };
      """
    And the root has delegated to "a"
    When the user starts a new session
    And the user writes "/starts"
    Then what the user was told says "Agents on this module: 0"

  @KEEP03 @KEEP03.1
  Scenario: Kept agents outlast a switch that waits at Pi's own question about trust
    Given the user sets on_switch to "keep"
    And the root has delegated to "a"
    And reloading is paused
    And the user starts to change session
    When 120 seconds pass
    And reloading resumes
    Then "a" is calling its model

  @KEEP04 @KEEP04.1
  Scenario: An agent that the root was waiting for is kept although another extension is slow to let go
    Given the user sets on_switch to "keep" and toolset to "full"
    And the root delegates "Go." to "a" and waits
    And the root's settling is paused
    When the user starts to change session
    And 2 seconds pass
    And the root's settling resumes
    Then the call fails with ABORTED
    And "a" is calling its model

  @KEEP04 @KEEP04.2 @UX11
  Scenario: Other extensions hear of a kept agent's tasks only in its own session
    Given the user sets on_switch to "keep"
    And the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And the user starts a new session
    When "lead" delegates to "x"
    And "lead > x" answers "Done."
    Then other extensions have heard:
      | subagents:started | {"name": "lead"} |
    When the user returns to the previous session
    Then other extensions have heard:
      | subagents:started  | {"name": "lead"}                      |
      | subagents:started  | {"name": "x"}                         |
      | subagents:finished | {"name": "x", "outcome": "completed"} |

  @KEEP04 @KEEP04.1 @CT04 @CT04.1
  Scenario: A question that came while the user was away is there on their return
    Given the user sets on_switch to "keep" and toolset to "full"
    And the root has delegated to "a"
    And the user starts a new session
    And "a" sends its parent "Tabs or spaces?"
    When the user returns to the previous session
    Then the conversation sent for the root says "Tabs or spaces?"
