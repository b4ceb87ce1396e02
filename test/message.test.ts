import { expect, test } from "vitest";
import { messageFrom } from "../src/git/message.ts";

test.each([
  ["Fix the discount\n\nIt took off cents.", "Fix the discount\n\nIt took off cents."],
  ["Done. I've fixed the discount. It took off cents.", "Fixed the discount\n\nIt took off cents."],
  ["## Summary\n\n**Fix the discount**\n- One\n- Two", "Fix the discount\n\n- One\n- Two"],
  ["All done! Here's what changed:\r\n\r\nUse e.g. Node 22.", "Use e.g. Node 22"],
  ["Changes to the parser are gone.", "Changes to the parser are gone"],
  ["Fix \x1b[31mit", "Fix it"],
  ["```text\nfix: the note\n```", "fix: the note"],
  ["Done.", ""],
  ['{"n": 1}', ""],
])("LAND02.2: the reply %j gives the message %j", (reply, message) => {
  expect(messageFrom(reply)).toBe(message);
});

test("LAND02.2: a long first sentence gives a short subject, and stays whole in a wrapped body", () => {
  const sentence =
    "I made the discount a percentage of the price, so that ten percent of 200 cents leaves 180 of them.";
  const code = `\`\`\`\n${"x ".repeat(50)}\n\`\`\``;
  expect(messageFrom(`${sentence}\n${code}`)).toBe(
    `Made the discount a percentage of the price\n\n${sentence.replace("percent of ", "percent of\n")}\n${code}`,
  );
});
