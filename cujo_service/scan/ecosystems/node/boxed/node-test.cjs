// `node --test` runs each file in a child. The child reports its tests, and the parent what became of the file.
const path = require("path");
const results = require("./results.cjs");
const tap = require("./tap.cjs");

const usesNodeTest = () => process.moduleLoadList.includes("NativeModule internal/test_runner/harness");

function onTestStream(listen) {
  tap((emitter, event, test) => {
    const found = emitter.constructor?.name === "TestsStream" && String(event).startsWith("test:");
    if (found) listen(emitter, test);
    return found;
  });
}

function outcome(event, test) {
  const error = test.details?.error;
  const cause = error?.cause ?? error;
  const excused = test.skip !== undefined || test.todo !== undefined;
  const status = excused ? "skipped" : event === "test:pass" ? "passed" : "failed";
  return { status, message: cause?.message ?? cause, stack: cause?.stack };
}

// The parent's stand-in for a file. It is reported if the file has no tests, or failed outside of them.
const isFile = (test) => test.nesting === 0 && path.resolve(test.name) === (test.file ?? test.name);

function reportFiles(stream, run) {
  const errors = new Map();
  stream.on("test:plan", (plan) => plan.nesting === 0 && run.end());
  stream.on("test:stderr", ({ file, message }) => {
    const key = path.resolve(file);
    errors.set(key, ((errors.get(key) ?? "") + message).slice(-4000));
  });
  stream.on("test:pass", (test) => isFile(test) && run.test({ file: path.resolve(test.name), status: "passed" }));
  stream.on("test:fail", (test) => {
    const file = path.resolve(test.name);
    const stack = errors.get(file) ?? "";
    const message = stack.match(/^\w*Error\b.*/m)?.[0] ?? test.details?.error?.message;
    if (isFile(test) && test.details?.error?.failureType !== "subtestsFailed") run.unloadable({ file, message, stack });
  });
}

function reportTests(stream, run, entry) {
  const titles = [];
  stream.on("test:start", (test) => titles.splice(test.nesting, Infinity, test.name));
  for (const event of ["test:pass", "test:fail"]) {
    stream.on(event, (test) => {
      const ownFailure = event === "test:fail" && test.details?.error?.failureType !== "subtestsFailed";
      if (isFile(test) || (test.details?.type === "suite" && !ownFailure)) return;
      const file = entry ?? test.file;
      const line = test.file?.endsWith(file) ? test.line : undefined;
      run.test({ file, line, titles: [...titles.slice(0, test.nesting), test.name], ...outcome(event, test) });
    });
  }
}

function watchParent() {
  const run = results.begin();
  const isolated = !/test-isolation[= ]none/.test(`${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`);
  onTestStream((stream) => {
    reportFiles(stream, run);
    if (!isolated) reportTests(stream, run);
  });
}

function watchFile(entry) {
  let run, drained, waiting;
  // The harness listens for this before its first test. Other programs are left untapped.
  process.on("newListener", function arm(event) {
    if (event !== "uncaughtException" || !usesNodeTest()) return;
    process.off("newListener", arm);
    onTestStream((stream, first) => {
      run = results.begin();
      // A script that calls `run()` is a parent too.
      if (first?.name && isFile(first)) return reportFiles(stream, run);
      waiting = 0;
      reportTests(stream, run, entry);
      stream.on("test:enqueue", (test) => (waiting += test.nesting === 0));
      for (const event of ["test:pass", "test:fail"]) stream.on(event, (test) => (waiting -= test.nesting === 0));
    });
  });
  process.once("beforeExit", () => (drained = true));
  process.on("exit", (code) => {
    // A child's failing exit is reported by its parent. An exit after the last test is a way to close a server.
    const finished = drained || waiting <= 0 || (code && process.env.NODE_TEST_CONTEXT);
    if (finished) run?.end();
    else if (!run && !code && usesNodeTest()) results.begin();
  });
}

exports.watch = (entry) => (process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT ? watchParent() : watchFile(entry));
