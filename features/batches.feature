@BILL01
Feature: A parent that only waits is woken once for the rest of a batch
  A batch is the tasks of one model reply. Unless a step takes it in hand, the root's model answers "ok" and calls no tool.

  Rule: The root

    Background:
      Given the user sets toolset to "full"
      And the root delegates to "a", "b", "c" and "d" in one turn

    @BILL01.1 @fake @real @process @main
    Scenario: After it has answered the first report, the others are shown at once and answered together
      When "a" answers "From a."
      And the root is given a report from "a"
      And "b" answers "From b."
      Then a report from "b" is recorded and shown in the root's conversation
      When "c" answers "From c."
      Then a report from "c" is recorded and shown in the root's conversation
      And reports have cost the root 1 model call
      When "d" answers "From d."
      Then the root is given a report from "d"
      And what is new in the last request of the root says "From b.…From c.…From d."
      And reports have cost the root 2 model calls

    @BILL01.1 @fake @real @extra
    Scenario: A report that comes while the root is saying that it waits starts no turn either
      Given the root is busy
      And "a" answers "From a."
      And the root answers "Still thinking."
      And "b" answers "From b."
      When the root's model answers by itself again
      Then a report from "b" is recorded and shown in the root's conversation
      And reports have cost the root 1 model call

    @BILL01.2 @fake @real
    Scenario Outline: The root is woken at once when <event>
      Given "a" answers "From a."
      And the root is given a report from "a"
      And "b" answers "From b."
      And a report from "b" is recorded and shown in the root's conversation
      When <step>
      Then what is new in the last request of the root says "From b.…<news>"

      Examples:
        | event           | step                                                       | news            |
        | a task fails    | the provider of "c" fails with "Bad request"               | Bad request     |
        | a child asks    | "c" calls message_parent with {"message": "Tabs or not?"}  | Tabs or not?    |
        | the user writes | the user writes "How is it going?"                         | How is it going |

    @BILL01.2
    Scenario: Answering the user is no sign that the root is waiting
      Given "a" answers "From a."
      And "b" answers "From b."
      And the user writes "How is it going?"
      When "c" answers "From c."
      Then the root is given a report from "c"

    @BILL01.3
    Scenario: No report waits for more than four minutes after the root's answer
      Given "a" answers "From a."
      And 100 seconds pass
      And "b" answers "From b."
      When 139 seconds pass
      Then reports have cost the root 1 model call
      When 1 second passes
      Then what is new in the last request of the root says "From b.…Your subagents: 4, 2 running"
      And reports have cost the root 2 model calls

    @BILL01.3
    Scenario: Four minutes with no report start no turn, and the next report does
      Given "a" answers "From a."
      When 240 seconds pass
      Then reports have cost the root 1 model call
      When "b" answers "From b."
      Then the root is given a report from "b"

    @BILL01.4 @fake @real
    Scenario: A root that acts on a report is woken for the next
      Given the root is busy
      And "a" answers "From a."
      And the root answers "Still thinking."
      And the root is given a report from "a"
      And the root lists its subagents
      And the root's model answers by itself again
      When "b" answers "From b."
      Then the root is given a report from "b"

    @BILL01.4
    Scenario: The first report of another batch wakes a root that is waiting
      Given the root has delegated to "later"
      And "a" answers "From a."
      When "later" answers "From later."
      Then the root is given a report from "later"

    @BILL01.2
    Scenario: A reload loses no wake
      Given "a" answers "From a."
      And "b" answers "From b."
      And the user writes "/reload"
      And "c" answers "From c."
      Then reports have cost the root 1 model call
      When "d" answers "From d."
      Then what is new in the last request of the root says "From b.…From c.…From d."

    @BILL01.2
    Scenario: After Esc the end of the four minutes starts no turn
      Given "a" answers "From a."
      And the root is busy
      And the user presses Esc
      And "b" answers "From b."
      When 300 seconds pass
      Then reports have cost the root 1 model call

    @BILL01.2
    Scenario: Long reports wake the root before they would have to be cut
      Given the root delegates to "e", "f", "g", "h", "i", "j" and "k" in one turn
      And "e" answers "Short."
      When these agents answer "{4900 × ten bytes.}" one after the other: "f", "g", "h", "i", "j"
      Then the conversation sent for the root says '"i" (role: general): completed'
      And the conversation sent for the root does not say "Cut to fit"

  Rule: Other parents, and the setting

    @BILL01.5 @fake @real @process
    Scenario: A lead that only waits is woken once for the rest too
      Given the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And "lead" delegates to "x", "y" and "z" in one turn
      And "lead" ends its turn
      And "lead > x" answers "From x."
      And "lead" ends its turn
      When "lead > y" answers "From y."
      Then the history of "lead" says "From y."
      And "lead" has made 3 model calls
      When "lead > z" answers "From z."
      Then what is new in the last request of "lead" says "From y.…From z."
      When "lead" answers "All three."
      Then the root is given a report from "lead" saying "All three."

    @BILL01.3
    Scenario: A lead is woken after four minutes too
      Given the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And "lead" delegates to "x", "y" and "z" in one turn
      And "lead" ends its turn
      And "lead > x" answers "From x."
      And "lead" ends its turn
      And "lead > y" answers "From y."
      When 240 seconds pass
      Then what is new in the last request of "lead" says "From y.…Your subagents: 3, 1 running"

    @BILL01.6 @real
    Scenario: pi -p ends with the answer to the whole batch, after four requests
      When the user runs pi with "-p" and a prompt
      And the root delegates to "a", "b" and "c" in one turn
      And the root answers "They are on it."
      And "a" answers "From a."
      And the root answers "Waiting."
      And "b" answers "From b."
      And "c" answers "From c."
      And the root is given a report from "c"
      And the root answers "All are in."
      Then Pi exits with status 0
      And the output says "All are in."
      And the root has made 4 model calls

    @BILL01.7
    Scenario: With report_wake set to each, every report wakes the root
      Given the user sets report_wake to "each"
      And the root delegates to "a", "b" and "c" in one turn
      When these agents answer "Done." one after the other: "a", "b"
      Then reports have cost the root 2 model calls
