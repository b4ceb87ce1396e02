@real
Feature: Where we lean on Pi
  These hold only while Pi works as src/pi-compat expects, or words its own errors as it likes.

  @REL03 @REL03.1 @EXT02 @EXT02.3 @extra
  Scenario: A shutdown hook that was registered late meets its deadline
    Given the user has the extension "late.ts":
      """
      export default (pi) => pi.on("session_start", (_event, ctx) => {
        if (ctx.sessionManager.getSessionFile().includes("/histories/")) pi.on("session_shutdown", () => new Promise(() => {}));
      });
      """
    And the root has delegated to "a"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "late.ts failed in session_shutdown: it did not finish within 5 s"

  @REL03 @REL03.1 @EXT02 @EXT02.4
  Scenario: A shutdown hook that was removed does not run
    Given the user has the extension "removed.ts":
      """
      import fs from "node:fs";
      export default (pi) => {
        const remove = pi.on("session_shutdown", (_event, ctx) => fs.writeFileSync(`${ctx.cwd}/ran`, ""));
        pi.on("session_start", () => remove());
      };
      """
    When the root has an idle agent "a"
    Then "/work/app/ran" does not exist
