import { setTimeout } from "node:timers/promises";

/** Waits for something that another process does. The deadline only turns a hang into a failure. */
export async function eventually(check, deadlineMs = 20_000) {
  const deadline = Date.now() + deadlineMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(10);
    }
  }
}
