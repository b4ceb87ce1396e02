// A scenario runs on the fakes, unless it is tagged @real. With both @fake and @real it runs on each.
const STEPS = ["features/support/*.ts", "features/steps/*.ts"];
const common = { import: STEPS, strict: true };

const onFakes = {
  ...common,
  tags: "(not @real or @fake) and not @false",
  format: ["progress", "html:reports/spec.html"],
};

const otherPi = process.env.PI_UNDER_TEST === "baseline" ? "@newest-pi" : "@oldest-pi";

export const real = {
  ...common,
  tags: `@real and not @false and not ${otherPi}`,
  worldParameters: { real: true, reusesPi: true },
  // More than the cores of a small machine, since a scenario often waits.
  parallel: 4,
  format: ["progress", "html:reports/spec-real.html"],
};

// Once more, with every child in a process of its own.
const inProcesses = {
  ...real,
  tags: `${real.tags} and @process`,
  worldParameters: { ...real.worldParameters, settings: { isolation: "process" } },
  format: ["progress", "html:reports/spec-process.html"],
};

// The test of the steps themselves. What is false at rest is false at once, so nothing needs waiting for.
const inverted = { import: [...STEPS, "features/false-claims/invert.ts"], format: ["progress"] };
const falseOnFakes = { ...onFakes, ...inverted, tags: "@false and (not @real or @fake)" };
const falseOnReal = {
  ...real,
  ...inverted,
  tags: "@false and @real",
  worldParameters: { ...real.worldParameters, patienceMs: 0 },
  // On a new machine these come first, and each Pi that started now would compile the same source for its cache.
  parallel: 0,
};

export { falseOnFakes as false, falseOnReal as "false-real", inProcesses as process, onFakes as default };
