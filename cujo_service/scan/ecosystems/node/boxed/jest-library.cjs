// Adds Cujo's reporter where a program calls Jest as a library, as Nx does, and so gives it no command line.
const Module = require("module");
const path = require("path");

function withReporter(options) {
  const testNamePattern = options.testNamePattern ?? require("./suspects.cjs").titlePattern();
  return { ...options, bail: 0, testNamePattern, testLocationInResults: true, reporters: ["default", path.join(__dirname, "jest.cjs")] };
}

const { _load } = Module;
Module._load = function (request, ...rest) {
  const loaded = _load.call(this, request, ...rest);
  if (request !== "@jest/core" || process.env.CI_TEST_RUNNER) return loaded;
  return { ...loaded, runCLI: (options, ...others) => loaded.runCLI(withReporter(options), ...others) };
};
