/** Turns each `Then` round: it passes only if the claim fails, and by an assertion rather than by a slip in the step. */
import assert from "node:assert/strict";
import { BeforeStep, setDefinitionFunctionWrapper } from "@cucumber/cucumber";

BeforeStep(function ({ pickleStep }) {
  this.claim = pickleStep.type === "Outcome" ? pickleStep.text : undefined;
});

setDefinitionFunctionWrapper(
  (step) =>
    async function (...args) {
      const { claim } = this;
      if (!claim) return step.apply(this, args);
      this.claim = undefined;
      await assert.rejects(async () => step.apply(this, args), assert.AssertionError, `it passed: ${claim}`);
    },
);
