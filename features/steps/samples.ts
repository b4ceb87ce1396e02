/** The sample schemas, each with a valid value and a wrong one. */
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { Then } from "@cucumber/cucumber";
import samples from "../../test/fixtures/schemas.json" with { type: "json" };

Then(
  /^each sample schema is shown whole to an agent, whose (valid|wrong) value is (reported|sent back)$/,
  async function (which, fate) {
    const { script } = this.model;
    const requestsOf = (name) => this.model.of(name);
    this.model.script = (request) => {
      const sample = samples[request.agent];
      if (!sample) return script(request);
      const args = which === "wrong" && requestsOf(request.agent).length === 1 ? sample.wrong : sample.value;
      return { calls: [{ name: "submit_result", args }] };
    };
    const orders = Object.entries(samples).map(([name, { schema }]) => ({
      name,
      prompt: "Go.",
      output_schema: schema,
    }));
    await this.reply("root", { calls: orders.map((args) => ({ name: "subagent", args })) });

    for (const call of this.calls) {
      const { name } = call.args;
      const { schema, value } = samples[name];
      const { isError, text } = await this.result(call);
      assert(!isError, `${name}: ${text}`);
      await this.nextReport("root", name);
      assert.deepEqual(this.report.details.output, value, `${name}: ${this.report.content}`);
      assert.equal(requestsOf(name).length, fate === "reported" ? 1 : 2, `${name}: its model calls`);

      const { description, parameters } = requestsOf(name)[0].tools.find((tool) => tool.name === "submit_result");
      const { $schema: _, ...whole } = schema;
      assert(description.includes(JSON.stringify(whole)) || isDeepStrictEqual(parameters, whole), `${name} is cut`);
    }
  },
);
