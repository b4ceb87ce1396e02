/** Keys and the screen, in the real TUI. */
import { Before, When } from "@cucumber/cucumber";
import { TuiWindow } from "../support/tui-window.ts";

Before({ tags: "@tui" }, function () {
  this.kind = TuiWindow;
});

When("the user types {string}", async function (text) {
  (await this.pi()).terminal.type(text);
});

When("the user presses the key(s) {}", async function (keys) {
  (await this.pi()).terminal.press(...keys.split(" "));
});
