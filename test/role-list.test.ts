import * as fc from "fast-check";
import { expect, test } from "vitest";
import { roleList } from "../src/roles/list.ts";

test("SET03.1: the list stays within its limit, and the user is told exactly when something is left out", () => {
  const size = (max) => fc.integer({ min: 0, max });
  const property = fc.property(
    size(600),
    size(40),
    size(200),
    fc.constantFrom("x", "😀"),
    size(100),
    (count, id, length, unit, own) => {
      const roles = Array.from({ length: count }, (_, n) => ({
        id: `${"r".repeat(id)}${n}`,
        description: unit.repeat((length * (n % 3)) >> 1),
      }));
      const whole = roles
        .map(({ id, description }) => `- ${id}${description && `: ${description}`} (can run commands)`)
        .join("\n");
      const { text, warning } = roleList({ roles, collections: [roles.slice(own, 2 * own), roles.slice(2 * own)] });
      expect(text.length).toBeLessThanOrEqual(6000);
      expect(text.isWellFormed()).toBe(true);
      expect(text.startsWith(whole.split("\n").slice(0, Math.min(own, 20)).join("\n")) || own > 20).toBe(true);
      expect(text === whole).toBe(whole.length <= 6000);
      expect(warning === undefined).toBe(text === whole);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
