const results = require("./results.cjs");
const suspects = require("./suspects.cjs");
const tap = require("./tap.cjs");

let run, loading;

function record(status, test, error) {
  const file = test.file ?? test.parent?.file ?? test.ctx?.currentTest?.file;
  run.test({ file, titles: test.titlePath(), status, message: error?.message, stack: error?.stack });
}

// A hook that fails takes the rest of its suite with it. Those tests are broken, not removed.
function failUnrun(suite, error) {
  for (const test of suite.tests ?? []) if (!test.state && !test.isPending()) record("failed", test, error);
  for (const child of suite.suites ?? []) failUnrun(child, error);
}

// With `--bail`, a failure that base has too would hide every regression after it.
function neverBail(suite) {
  suite.bail?.(false);
  for (const child of suite.suites ?? []) neverBail(child);
}

function narrow(suite) {
  if (suite.tests) suite.tests = suite.tests.filter((test) => !test.file || suspects.includesTest(test.file, test.title));
  for (const child of suite.suites ?? []) narrow(child);
}

function listen(runner) {
  if (process.env.CI_TEST_ONLY) narrow(runner.suite);
  neverBail(runner.suite);
  const failedHooks = [];
  runner.on("pass", (test) => record("passed", test));
  runner.on("pending", (test) => record("skipped", test));
  runner.on("fail", (test, error) => {
    record("failed", test, error);
    if (test.type === "hook") failedHooks.push([test.parent, error]);
  });
  runner.once("end", () => {
    for (const [suite, error] of failedHooks) failUnrun(suite, error);
    run.end();
  });
}

tap((emitter, event, _context, file) => {
  const starts = event === "start" && emitter.suite?.root;
  if (event === "pre-require" && emitter.root && file) loading = file;
  if (loading || starts) run ??= results.begin();
  if (starts) {
    loading = undefined;
    listen(emitter);
  }
  return starts;
});

process.on("exit", (code) => {
  if (loading && code) {
    run.unloadable({ file: loading });
    run.end();
  }
});
