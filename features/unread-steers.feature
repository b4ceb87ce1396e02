Feature: Unread steers
  Pi gives a model one queued steer per turn. A wait ends while a steer is still queued, and for no other message.

  Background:
    Given the probe extension is installed
    And the user sets toolset to "full"
    And the user has the role "lead" with "allowSubagents: true"

  @CT02 @CT02.4 @END07 @END07.1 @fake @real @extra
  Scenario: A second steer ends the root's wait
    Given the root has delegated to "x"
    And the root is busy
    And the user writes "First."
    And the user writes "Second: stop waiting."
    And the root lists its subagents
    And the conversation sent for the root says "First."
    And the conversation sent for the root does not say "Second"
    When the root waits for its subagents
    Then the result's details include reason "message"

  @CT02 @CT02.4 @END07 @END07.1 @fake @real @process
  Scenario: A second steer ends a child's wait
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user writes "@lead First."
    And the user writes "@lead Second: stop waiting."
    And "lead" lists its subagents
    And the conversation sent for "lead" says "First."
    And the conversation sent for "lead" does not say "Second"
    When "lead" waits for its subagents
    Then the result's details include reason "message"

  @CT02 @CT02.4 @fake @real @extra
  Scenario: Steers that the root has read do not end its wait
    Given the root has delegated to "x"
    And the root is busy
    And the user writes "First."
    And the user writes "Second."
    And the root lists its subagents
    And the root lists its subagents
    And the conversation sent for the root says "First.…Second."
    When the root waits for its subagents
    And "x" answers "Done."
    Then the result's details include reason "reports"

  @CT02 @CT02.4 @fake @real @process @extra
  Scenario: A child's wait does not end for a steer that it has read, or that a hook consumed
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user writes "@lead First."
    And "lead" lists its subagents
    And the conversation sent for "lead" says "First."
    And the user writes "@lead [consume]"
    When "lead" waits for its subagents
    And "lead > x" answers "Done."
    Then the result's details include reason "reports"

  @CT02 @CT02.4 @fake @real @extra
  Scenario: A steer that a hook consumed does not end the root's wait
    Given the root has delegated to "x"
    And the root is busy
    And the user writes "[consume] Before the wait."
    When the root waits for its subagents
    And the user writes "[consume] During the wait."
    And "x" answers "Done."
    Then the result's details include reason "reports"

  @CT02 @CT02.4 @fake @real @extra
  Scenario: Steers that Esc cleared do not end the root's next wait
    Given the root has delegated to "x"
    And the root is busy
    And the user writes "First."
    And the user writes "Second."
    And the user presses Esc
    And the root is busy
    When the root waits for its subagents
    And "x" answers "Done."
    Then the result's details include reason "reports"

  @CT02 @CT02.4 @real @extra
  Scenario: A steer that a hook holds back ends the root's wait when it is let through
    Given Pi is started with "-e /home/package"
    And the user has the extension "slow.ts":
      """
      export default (pi) => {
        pi.registerCommand("steer", { handler: async (text) => pi.sendUserMessage(text, { deliverAs: "steer" }) });
        pi.on("input", async ({ text }) => void (text === "Slow." && (await fetch(`${process.env.SCRIPTED_URL}/pause/work`))));
      };
      """
    And work is paused
    And the root has delegated to "x"
    And the root waits for its subagents
    When the user writes "/steer Slow."
    And something has reached work
    Then the call has not returned
    When work resumes
    Then the result's details include reason "message"
    And the conversation sent for the root says "Slow."

  Rule: Another extension can queue a follow-up

    Background:
      Given the user has the extension "later.ts":
        """
        export default (pi) => {
          pi.registerCommand("later", { handler: async (text) => pi.sendUserMessage(text, { deliverAs: "followUp" }) });
        };
        """
      And the root has delegated to "x"
      And the root is busy

    @CT02 @CT02.4 @real @extra
    Scenario: A follow-up does not end a wait, even after a steer was read
      Given the user writes "/later Afterwards."
      And the user writes "First."
      And the root lists its subagents
      And the conversation sent for the root says "First."
      When the root waits for its subagents
      And "x" answers "Done."
      Then the result's details include reason "reports"
      And the conversation sent for the root does not say "Afterwards."
      When the root ends its turn
      Then the conversation sent for the root says "Afterwards."

    @CT02 @CT02.4 @real @extra
    Scenario: A second steer ends a wait while a follow-up is queued too
      Given the user writes "/later Afterwards."
      And the user writes "First."
      And the user writes "Second."
      And the root lists its subagents
      When the root waits for its subagents
      Then the result's details include reason "message"
