@real
Feature: What ends a task, and what does not
  A tool can end a child's task with its result. A compaction ends nothing, and hides no running agent from its parent.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"

  @END08 @process
  Rule: A tool that ends the run gives the task its result

    Background:
      Given the user has the extension "submit.ts":
        """
        export default (pi) => pi.registerTool({
          name: "submit", description: "Ends the run", parameters: { type: "object", properties: {} },
          execute: async (_id, { text, isError }) =>
            ({ content: text ? [{ type: "text", text }] : [], details: {}, isError, terminate: true }),
        });
        """

    Scenario: The tool's text is the result, not the words before the call
      Given the root has delegated to "a"
      When "a" says "Let me submit." and calls submit with text "Saved: 42"
      Then the root is given a report from "a" saying "Saved: 42"
      And its outcome is completed
      And the report does not say "Let me submit."
      And "a" has made 1 model call

    @extra
    Scenario: Several terminating calls give their texts in order
      Given the root has delegated to "a"
      When "a" makes these calls in one turn:
        | submit | {"text": "Part one."} |
        | submit | {"text": "Part two."} |
      Then the root is given a report from "a" saying "Part one.…Part two."
      And its outcome is completed

    @extra
    Scenario: A terminating tool without text leaves the model's words as the result
      Given the root has delegated to "a"
      When "a" says "All green." and calls submit
      Then the root is given a report from "a" saying "All green."
      And its outcome is completed

    @extra
    Scenario: A terminating call completes the task even with no text at all
      Given the root has delegated to "a"
      When "a" calls submit
      Then the root is given a report from "a"
      And its outcome is completed

    @extra
    Scenario: A terminating error fails the task, and says why
      Given the root has delegated to "a"
      When "a" makes these calls in one turn:
        | submit | {"text": "Part one."}                    |
        | submit | {"text": "Over quota.", "isError": true} |
      Then the root is given a report from "a" saying "The tool submit ended the run with an error: Over quota."
      And its outcome is failed
      And the report says "Part one."

    @extra
    Scenario: A terminating call in the last allowed turn is within the limit
      Given the user has the role "brief" with "maxTurns: 1"
      And the root has delegated to "a" as "brief"
      When "a" calls submit with text "Saved: 42"
      Then the root is given a report from "a" saying "Saved: 42"
      And its outcome is completed

    @extra
    Scenario: A steer makes the run go on, and the later reply decides
      Given the root has delegated to "a"
      And the root steers "a" with "Count again."
      When "a" calls submit with text "Saved: 42"
      And "a" answers "It is 43."
      Then the root is given a report from "a" saying "It is 43."
      And the report does not say "Saved: 42"

    @extra
    Scenario: Mail makes the run go on, and an empty reply to it does not lose the tool's text
      Given the root has delegated to "lead" as "lead"
      And "lead" has delegated to "tester"
      And "lead > tester" answers "All green."
      When "lead" calls submit with text "Saved: 42"
      Then "lead" is given a report from "tester" saying "All green."
      When "lead" answers ""
      Then the root is given a report from "lead" saying "Saved: 42"
      And its outcome is incomplete

  @END06 @END06.2 @process
  Rule: A child whose extension compacts it carries on

    Background:
      Given Pi's settings include compaction.keepRecentTokens 1
      And the user has the extension "compactor.ts":
        """
        export default (pi) => {
          let always = false;
          pi.on("turn_end", ({ message }, ctx) => {
            const said = message.content[0]?.text ?? "";
            if (said.includes("[compact]")) ctx.compact();
            if (said.includes("[later]")) fetch(`${process.env.SCRIPTED_URL}/pause/work`).then(() => ctx.compact());
            if (said.includes("[own prompt]")) ctx.compact({ onComplete: () =>
              pi.sendUserMessage("Back to work.") });
            if (said.includes("[abort]")) { ctx.abort(); pi.on("agent_settled", () => ctx.compact()); }
            if (said.includes("[always]")) always = true;
          });
          pi.on("turn_start", (_event, ctx) => { if (always) ctx.compact(); });
          pi.on("session_before_compact", () => (always ? { cancel: true } : undefined));
        };
        """

    @main
    Scenario: A child carries on after it is compacted between two turns
      Given the root has delegated to "a"
      When "a" says "[compact]" and runs "true"
      Then the root has no report from "a"
      When the compaction ends
      Then the conversation sent for "a" says "A summary.…Carry on with your task"
      When "a" answers "Done."
      Then the root is given a report from "a" saying "Done."
      And its outcome is completed

    @extra
    Scenario: A child carries on after it is compacted while its model is replying
      Given work is paused
      And the root has delegated to "a"
      And "a" says "[later]" and runs "true"
      When work resumes
      And the compaction ends
      And "a" answers "Done."
      Then the root is given a report from "a" saying "Done."
      And its outcome is completed

    @extra
    Scenario: A child carries on when its compaction fails
      Given the root has delegated to "a"
      And "a" says "[compact]" and runs "true"
      When the provider of the summarizer fails with "No credit"
      And "a" answers "Done."
      Then the root is given a report from "a" saying "Done."
      And its outcome is completed

    @extra
    Scenario: A task that was finished is not run again
      Given the root has delegated to "a"
      When "a" answers "Done. [compact]"
      And the compaction ends
      Then the root is given a report from "a" saying "Done."
      And its outcome is completed
      And "a" has made 1 model call

    @extra
    Scenario: A report that came with the compaction is still answered
      Given the root has delegated to "lead" as "lead"
      And "lead" has delegated to "tester"
      And "lead > tester" answers "All green."
      When "lead" answers "Waiting. [compact]"
      And the compaction ends
      And "lead" answers "The tests pass."
      Then the root is given a report from "lead" saying "The tests pass."

    @extra
    Scenario: A report waits for a compaction that began while the lead was waiting
      Given work is paused
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "tester"
      And "lead" answers "Waiting. [later]"
      And work resumes
      When "lead > tester" answers "All green."
      Then "lead" is not calling its model
      When the compaction ends
      Then "lead" is given a report from "tester" saying "All green."

    @extra
    Scenario: An extension that restarts the run itself is left to it
      Given the root has delegated to "a"
      And "a" says "[own prompt]" and runs "true"
      When the compaction ends
      And "a" answers "Done."
      Then the root is given a report from "a" saying "Done."
      And the conversation sent for "a" does not say "Carry on with your task"

    @extra
    Scenario: A stop during the compaction stops it
      Given the root has delegated to "a"
      And "a" says "[compact]" and runs "true"
      And the summarizer is calling its model
      When the user writes "/agents stop a"
      Then the root is given a report from "a" saying "The user stopped it."
      And the summarizer is not calling its model
      And "a" has made 1 model call

    @extra
    Scenario: A compaction after an extension's own abort does not undo the abort
      Given the root has delegated to "a"
      When "a" says "[abort]" and runs "true"
      And the compaction ends
      Then the root is given a report from "a" saying "Its run was aborted."

    @extra
    Scenario: A turn that ends in a compaction counts towards the limit
      Given the user has the role "brief" with "maxTurns: 1"
      And the root has delegated to "a" as "brief"
      When "a" says "[compact]" and runs "true"
      Then the root is given a report from "a" saying "limit of 1 turns"

    @extra
    Scenario: An extension that compacts before every turn fails the task
      Given the root has delegated to "a"
      When "a" says "[always]" and runs "true"
      Then the root is given a report from "a" saying "An extension keeps compacting"
      And its outcome is failed

  @END06 @END06.3
  Rule: After a compaction the parent's next request names its running agents

    Background:
      Given Pi's settings include compaction.keepRecentTokens 1

    @extra
    Scenario: After the user compacts the root, its model is told which agents are still running
      Given the root has an idle agent "finished"
      And the root has delegated to "a" as "lead"
      And the root has delegated to "b"
      And "a" has delegated to "below"
      When the user starts a compaction
      And the compaction ends
      And the user writes "What now?"
      Then the conversation sent for the root says:
        | [Subagent notice, not the user's words] At the time of this summary |
        | still running: "a", "b".                                            |
      When "b" answers "Done."
      Then the root is given a report from "b"
      And the conversation sent for the root says "A summary.…still running: \"a\", \"b\".…What now?"

    @extra
    Scenario: The note after a summary stays the same through a report and a restart
      Given the root has delegated to "a" and "b"
      When the user starts a compaction
      And the compaction ends
      And the user writes "What now?"
      And "b" answers "Done."
      Then the root is given a report from "b"
      When the user quits and resumes the session
      And the user writes "And now?"
      Then the conversation sent for the root says "A summary.…still running: \"a\", \"b\".…What now?…And now?"

    Scenario: A later summary with nobody running has no notice
      Given the root has delegated to "a"
      And the user starts a compaction
      And the compaction ends
      And "a" answers "Done."
      And the conversation sent for the root says "still running: \"a\"."
      When the user starts a compaction
      And the user writes "What now?"
      Then the conversation sent for the root says "A summary.…What now?"
      And the conversation sent for the root does not say "At the time of this summary"

    @process @extra
    Scenario: A lead is compacted automatically, in the middle of its run
      Given the scripted provider offers "large" and "small" with contextWindow 17000
      And the user has the role "forgetful" with "model: scripted/small\nallowSubagents: true"
      And the root has delegated to "lead" as "forgetful"
      When "lead" delegates to "tester"
      And the compaction ends
      Then "lead" has made 2 model calls
      And the conversation sent for "lead" says "A summary.…still running: \"tester\"."
