// A scenario runs on the fakes, unless it is tagged @real. With both @fake and @real it runs on each.
const common = { import: ["features/support/*.ts", "features/steps/*.ts"], strict: true };

export default {
  ...common,
  tags: "not @real or @fake",
  format: ["progress", "html:reports/spec.html"],
};

export const real = {
  ...common,
  tags: "@real",
  worldParameters: { real: true },
  parallel: 2,
  format: ["progress", "html:reports/spec-real.html"],
};

// The main journeys once more, with every child in a process of its own.
const inProcesses = {
  ...real,
  tags: "@process",
  worldParameters: { real: true, settings: { isolation: "process" } },
  format: ["progress", "html:reports/spec-process.html"],
};

export { inProcesses as process };
