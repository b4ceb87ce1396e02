/** The files under examples/, as a user would copy them. */
import fs from "node:fs";
import { join } from "node:path";
import { Given } from "@cucumber/cucumber";
import { REPOSITORY } from "../../test/support/sandbox.ts";

Given("the example {string} is copied to {string}", function (example, path) {
  this.write(path, fs.readFileSync(join(REPOSITORY, "examples", example)));
});

Given("the root runs the example {string} in codemode", function (example) {
  return this.call("root", "codemode", { code: fs.readFileSync(join(REPOSITORY, "examples", example), "utf8") });
});
