import { setTimeout } from "node:timers/promises";

/**
 * Waits for something that another process does. The deadline only turns a hang into a failure, so it is longer than
 * any of the product's that a test waits out.
 */
export async function eventually(check, deadlineMs = 45_000) {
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
