Feature: A child is prepared while its call is being written
  A model takes half a second or more to write a call. The extension below notes each step of its own loading.

  Background:
    Given the user has the extension "noting.ts":
      """
      import fs from "node:fs";
      const note = (step) => fs.appendFileSync("/work/steps", `${step};`);
      note("import");
      export default (pi) => {
        note("factory");
        pi.on("session_start", () => note("start"));
      };
      """

  @PREP01 @PREP01.1 @PREP01.2 @real
  Scenario: A child's extensions are imported early, and start only once the call is made
    Given the project "/work/app" has an extension that leaves the mark "/work/mark"
    And the user has refused to trust "/work/app"
    And the root is busy
    When the root has written a call that delegates to "a" so far
    Then the file "/work/steps" is:
      """
      import;factory;start;import;
      """
    And "/home/user/.pi/agent/subagents" does not exist
    When the root ends its turn
    And "a" is calling its model
    Then the file "/work/steps" is:
      """
      import;factory;start;import;factory;start;
      """
    And "/work/mark" does not exist

  @PREP01 @PREP01.3 @real
  Scenario: What was prepared for a call that is never made is dropped
    Given the root is busy
    And the root has written a call that delegates to "a" so far
    And the file "/work/steps" says "start;import;"
    When the user presses Esc
    And the root has delegated to "b"
    Then the file "/work/steps" says "start;import;import;factory;start;"

  @PREP01 @PREP01.4 @real
  Scenario: An extension that a role keeps out is not imported for a call that may yet name that role
    Given the user has the role "general" with "excludeExtensions: noting"
    And the user has the extension "other.ts":
      """
      import fs from "node:fs";
      fs.appendFileSync("/work/others", "import;");
      export default () => {};
      """
    And the root is busy
    When the root has written a call that delegates to "a" so far
    And the file "/work/others" says "import;import;"
    Then the file "/work/steps" says "import" once

  @PREP01 @PREP01.5
  Scenario: One child is prepared for each call, up to the free slots
    Given the user sets max_live_agents to 3
    And the root has delegated to "first"
    And the root is busy
    When the root has written calls that delegate to "a", "b" and "c" so far
    Then what was made ready for agents is:
      """
      the code, a child, a child
      """

  @PREP01 @PREP01.6
  Scenario: A session that never delegates loads nothing for agents, not even after a resume
    Given the user writes "Hello."
    When the user quits and resumes the session
    And the user writes "Hello again."
    And 60 seconds pass
    Then what was made ready for agents is empty
