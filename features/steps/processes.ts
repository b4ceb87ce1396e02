/** The processes that children run in, and those that they start. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { Then } from "@cucumber/cucumber";

/** An orphan that nobody has reaped counts as gone. */
const isGone = (pid) => !fs.existsSync(`/proc/${pid}`) || /\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));

Then(/^the (?:process in "([^"]*)"|detached Pi) is (running|gone|the root's|not the root's)$/, function (file, claim) {
  if (!file) return this.eventually(() => assert.equal(this.machine.detached.length, claim === "gone" ? 0 : 1));
  const pid = Number(fs.readFileSync(this.machine.actual(file), "utf8"));
  assert(pid > 1, `${file} holds no process id`);
  if (claim === "gone") return this.eventually(() => assert(isGone(pid), `${pid} lives`));
  assert(!isGone(pid), `${pid} is gone`);
  if (claim !== "running") assert.equal(pid === this.window.pi.child.pid, claim === "the root's");
});
