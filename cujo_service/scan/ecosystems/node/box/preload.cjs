// Loaded into every Node process of a test step. It finds the runner however the script reaches it.
const fs = require("fs");
const path = require("path");

function entry() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return process.argv[1] ?? "";
  }
}

function addArguments(...added) {
  const end = process.argv.indexOf("--");
  const original = [...process.argv];
  process.argv.splice(end < 0 ? original.length : end, 0, ...added);
  // The reporter calls this once the runner has read them, because tests may parse the command line too.
  exports.restoreArguments = () => process.argv.splice(0, Infinity, ...original);
}

function attach(program) {
  if (/\/(jest(-cli)?\/bin\/jest|(react-scripts|craco(\/dist)?)\/scripts\/test)\.js$/.test(program)) {
    addArguments("--testLocationInResults", "--reporters=default", `--reporters=${path.join(__dirname, "jest.cjs")}`);
  } else if (/\/vitest\/vitest\.mjs$/.test(program)) {
    addArguments("--reporter=default", `--reporter=${path.join(__dirname, "vitest.mjs")}`);
  } else if (/\/(_?mocha(\.js)?|mocha\/lib\/cli\/cli\.c?js)$/.test(program)) {
    require("./mocha.cjs");
  } else {
    // Yarn puts a `node` of its own first on PATH, which starts `execPath`. That must be our shim.
    if (/\/yarn(\.js|-[^/]*\.c?js)$/.test(program)) process.execPath = path.join(__dirname, "../tools/shim/node");
    require("./node-test.cjs").watch(program);
  }
}

const { CI_TEST_RUNNER, NODE_TEST_CONTEXT } = process.env;
const nested = CI_TEST_RUNNER && !(NODE_TEST_CONTEXT && CI_TEST_RUNNER === String(process.ppid));
if (!nested && require("worker_threads").isMainThread) attach(entry());
