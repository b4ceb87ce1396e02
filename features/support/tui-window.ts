import assert from "node:assert/strict";
import fs from "node:fs";
import { readEntries } from "../../test/support/entries.ts";
import { eventually } from "../../test/support/eventually.ts";
import { Terminal } from "../../test/support/terminal.ts";

/** A window for scenarios tagged @tui: keys go in, and the screen comes out. */
export class TuiWindow {
  #log;

  constructor(sandbox, args) {
    const resumed = args.includes("--session");
    this.session = { sessionFile: resumed ? args.at(-1) : `${sandbox.home}/tui.jsonl` };
    this.terminal = new Terminal(
      sandbox,
      resumed ? args : [...args, "--session", this.session.sessionFile],
      sandbox.screenSize,
    );
    this.#log = `${this.terminal.socket}.log`;
    this.terminal.tmux("pipe-pane", `cat > ${this.#log}`);
  }

  /** The bells and the notifications among Pi's output. */
  get sent() {
    const [ESC, BEL] = ["\x1b", "\x07"];
    const sequences = fs
      .readFileSync(this.#log, "utf8")
      .match(new RegExp(`${ESC}[\\]_].*?(?:${BEL}|${ESC}\\\\)|${BEL}`, "g"));
    return (sequences ?? []).filter((sequence) => sequence === BEL || /^.\](777|99);/.test(sequence)).join("");
  }

  capture = () => this.terminal.capture();

  /** The footer shows the model once Pi takes input. */
  ready = () => eventually(() => assert.match(this.capture(), /large • medium/));

  async prompt(text) {
    // A paste opens no completion list, which would take the Enter.
    this.terminal.type(`\x1b[200~${text}\x1b[201~`);
    this.terminal.press("Enter");
  }

  escape = async () => this.terminal.press("Escape");

  isIdle() {
    const last = readEntries(fs, this.session.sessionFile).findLast(({ type }) => type === "message")?.message;
    return (
      (!last || (last.role === "assistant" && last.stopReason !== "toolUse")) && !this.capture().includes("Working")
    );
  }

  #exited() {
    return eventually(() => assert(!this.terminal.running, this.capture()));
  }

  async exitsWith(code) {
    await eventually(() => {
      // tmux can miss the signal of a pane's exit. It collects the status when any other child of its ends.
      this.terminal.tmux("run-shell", "true");
      assert.equal(this.terminal.tmux("display", "-p", "#{pane_dead_status}").trim(), `${code}`, this.capture());
    });
    this.ended = true;
  }

  async quit() {
    await this.prompt("/quit");
    await this.#exited();
    assert.match(this.terminal.capture("-S", "-"), /To resume this session/);
    this.ended = true;
  }

  /** A signal ends Pi in good order whatever has the keyboard. A kill would leave its commands running. */
  async finish() {
    assert(this.terminal.running, this.capture());
    assert.doesNotMatch(this.capture(), /Extension .*error/i);
    process.kill(this.terminal.pid, "SIGTERM");
    await this.#exited();
  }

  /** As when the user closes the terminal's window. */
  async hangUp() {
    this.ended = true;
    this.terminal.hangUp();
    await eventually(() =>
      assert(!this.terminal.sandbox.occupants().some(({ pid }) => pid === String(this.terminal.pid))),
    );
  }

  kill() {
    this.ended = true;
    this.terminal.close();
  }
}
