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
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
  // The reporter calls this once the runner has read them, because tests may parse the command line too.
  exports.restoreArguments = () => process.argv.splice(0, Infinity, ...original);
}

function dropArguments(pattern) {
  process.argv.splice(0, Infinity, ...process.argv.filter((each) => !pattern.test(each)));
}

// Both sides run in one order, with one seed. Jest has known of either since 29.5.
function keepJestInOrder(program) {
  let version = "";
  try {
    ({ version } = require("module").createRequire(program)("jest/package.json"));
  } catch {
    return [];
  }
  const [major, minor] = version.split(".").map(Number);
  if (major * 100 + minor < 2905) return [];
  dropArguments(/^--randomize(=.*)?$/);
  return ["--randomize=false", ...(process.argv.some((each) => /^--seed\b/.test(each)) ? [] : ["--seed=1"])];
}

// These are libraries that any program may use, so the program's own text, or what it asks for, gives them away.
function watchLibraries(program) {
  const isOwn = /\.[cm]?[jt]sx?$/.test(program) && !program.includes("/node_modules/") && fs.existsSync(program);
  const text = isOwn ? fs.readFileSync(program, "latin1") : "";
  const uses = (name) => new RegExp(`(from|require\\()\\s*["']${name}["']`).test(text);
  if (process.env.TAP_CHILD_ID || uses("tap")) require("./node-tap.cjs").watch(program);
  if (/\/uvu\/bin\.js$/.test(program) || uses("uvu")) require("./uvu.cjs");
  require("./jest-library.cjs");
  const Module = require("module");
  const { _resolveFilename } = Module;
  Module._resolveFilename = function (...args) {
    const file = _resolveFilename.apply(this, args);
    if (file.endsWith("/tape/lib/results.js")) require("./tape.cjs");
    // A script of the project's may start Mocha, and nyc before 15 hides which program it starts.
    if (file.endsWith("/mocha/lib/runner.js") && !process.env.CI_TEST_RUNNER) require("./mocha.cjs");
    return file;
  };
}

// `node --test` and tap give each file a process of its own.
function isUnsuspectedFile(program) {
  const isTestFile = process.env.NODE_TEST_CONTEXT || process.env.TAP_CHILD_ID;
  if (!process.env.CI_TEST_ONLY || !isTestFile || process.env.CI_TEST_FILE || program.includes("/node_modules/")) return false;
  process.env.CI_TEST_FILE = program; // what the file starts is no test file
  return !require("./suspects.cjs").includesFile(program);
}

function attach(program) {
  if (/\/(jest(-cli)?\/bin\/jest|(react-scripts|craco(\/dist)?)\/scripts\/test)\.js$/.test(program)) {
    dropBail();
    const suspects = require("./suspects.cjs").filters({ arePatterns: true });
    addArguments(...keepJestInOrder(program), "--bail=0", ...suspects, "--testLocationInResults", "--reporters=default", `--reporters=${path.join(__dirname, "jest.cjs")}`);
  } else if (/\/vitest\/vitest\.mjs$/.test(program)) {
    const suspects = require("./suspects.cjs").filters({ arePatterns: false });
    addArguments("--reporter=default", `--reporter=${path.join(__dirname, "vitest.mjs")}`, ...suspects);
  } else if (/\/(_?mocha(\.js)?|mocha\/lib\/cli\/cli\.c?js)$/.test(program)) {
    require("./mocha.cjs");
  } else if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(program)) {
    dropArguments(/^--fail-fast$/);
    addArguments("--no-fail-fast", ...require("./suspects.cjs").matches());
    require("./ava.cjs");
  } else if (/\/jasmine\/bin\/jasmine\.js$/.test(program)) {
    addArguments("--random=false");
  } else if (/\/turbo\/bin\/turbo$/.test(program)) {
    const runsTasks = /^(run$|test)/.test(process.argv[2]);
    if (runsTasks && !process.argv.some((each) => each.startsWith("--continue"))) addArguments("--continue");
  } else if (isUnsuspectedFile(program)) {
    process.exit(0);
  } else {
    // Yarn puts a `node` of its own first on PATH, which starts `execPath`. That must be our shim.
    if (/\/yarn(\.js|-[^/]*\.c?js)$/.test(program)) process.execPath = path.join(__dirname, "../tools/shim/node");
    require("./node-test.cjs").watch(program);
    watchLibraries(program);
  }
}

// pnpm hands a script this setting as "", which a pnpm that the script starts takes for unset.
if (process.env.npm_config_bail === "") process.env.npm_config_bail = "false";

const { CI_TEST_RUNNER, NODE_TEST_CONTEXT } = process.env;
const nested = CI_TEST_RUNNER && !(NODE_TEST_CONTEXT && CI_TEST_RUNNER === String(process.ppid));
if (!nested && require("worker_threads").isMainThread) attach(entry());
