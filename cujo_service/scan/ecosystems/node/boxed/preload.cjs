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

const original = [...process.argv];

// A run that stops at a failure which base has too would hide every regression after it.
function dropBail() {
  for (let at; (at = process.argv.findIndex((each) => /^(-b|--bail(=.*)?)$/.test(each))) >= 0; ) {
    process.argv.splice(at, /^\d+$/.test(process.argv[at + 1]) ? 2 : 1);
  }
}

function addArguments(...added) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? original.length : end, 0, ...added);
  // The reporter calls this once the runner has read them, because tests may parse the command line too.
  exports.restoreArguments = () => process.argv.splice(0, Infinity, ...original);
}

function attach(program) {
  if (/\/(jest(-cli)?\/bin\/jest|(react-scripts|craco(\/dist)?)\/scripts\/test)\.js$/.test(program)) {
    dropBail();
    addArguments("--bail=0", "--testLocationInResults", "--reporters=default", `--reporters=${path.join(__dirname, "jest.cjs")}`);
  } else if (/\/vitest\/vitest\.mjs$/.test(program)) {
    addArguments("--reporter=default", `--reporter=${path.join(__dirname, "vitest.mjs")}`);
  } else if (/\/(_?mocha(\.js)?|mocha\/lib\/cli\/cli\.c?js)$/.test(program)) {
    require("./mocha.cjs");
  } else if (/\/turbo\/bin\/turbo$/.test(program)) {
    const runsTasks = /^(run$|test)/.test(process.argv[2]);
    if (runsTasks && !process.argv.some((each) => each.startsWith("--continue"))) addArguments("--continue");
  } else {
    // Yarn puts a `node` of its own first on PATH, which starts `execPath`. That must be our shim.
    if (/\/yarn(\.js|-[^/]*\.c?js)$/.test(program)) process.execPath = path.join(__dirname, "../tools/shim/node");
    require("./node-test.cjs").watch(program);
  }
}

// pnpm hands a script this setting as "", which a pnpm that the script starts takes for unset.
if (process.env.npm_config_bail === "") process.env.npm_config_bail = "false";

const { CI_TEST_RUNNER, NODE_TEST_CONTEXT } = process.env;
const nested = CI_TEST_RUNNER && !(NODE_TEST_CONTEXT && CI_TEST_RUNNER === String(process.ppid));
if (!nested && require("worker_threads").isMainThread) attach(entry());
