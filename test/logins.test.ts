import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { whenLoginsSaved } from "../src/pi-compat/logins.ts";

let agentDir;
beforeEach(() => {
  agentDir = fs.mkdtempSync(join(tmpdir(), "logins-"));
  fs.mkdirSync(join(agentDir, "dotfiles"));
  fs.writeFileSync(join(agentDir, "dotfiles/keys.json"), "{}");
  fs.symlinkSync("dotfiles/keys.json", join(agentDir, "auth.json"));
  vi.useFakeTimers();
});
afterEach(() => {
  vi.useRealTimers();
  fs.rmSync(agentDir, { recursive: true });
});

function lock(name, ageMs = 0) {
  const [path, time] = [join(agentDir, name), new Date(Date.now() - ageMs)];
  fs.mkdirSync(path, { recursive: true });
  fs.utimesSync(path, time, time);
}

function wait() {
  const then = vi.fn();
  whenLoginsSaved(agentDir, then);
  return then;
}

describe("SAFE01.5: the wait for logins", () => {
  test.each(["auth.json.lock", "dotfiles/keys.json.lock", "mcp-auth-refresh-0a1b.lock"])(
    "lasts while %s is held",
    (name) => {
      lock(name);
      const then = wait();
      vi.advanceTimersByTime(15_000);
      expect(then).not.toHaveBeenCalled();
      fs.rmdirSync(join(agentDir, name));
      vi.advanceTimersByTime(500);
      expect(then).toHaveBeenCalledOnce();
    },
  );

  test("takes no time for another file's lock, or for one that a killed process left", () => {
    lock("settings.json.lock");
    lock("auth.json.lock", 21_000);
    expect(wait()).toHaveBeenCalledOnce();
  });

  test("ends after 20 s, though the lock is renewed", () => {
    lock("auth.json.lock");
    const then = wait();
    vi.advanceTimersByTime(15_000);
    lock("auth.json.lock");
    vi.advanceTimersByTime(5_500);
    expect(then).toHaveBeenCalledOnce();
  });
});
