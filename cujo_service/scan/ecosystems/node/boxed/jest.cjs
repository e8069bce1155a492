const results = require("./results.cjs");

module.exports = class {
  onRunStart() {
    require("./preload.cjs").restoreArguments?.();
    this.run = results.begin();
  }

  onTestResult(_test, { testFilePath: file, testExecError, failureMessage, testResults }) {
    if (testExecError) this.run.unloadable({ file, message: testExecError.message || failureMessage, stack: failureMessage });
    for (const test of testResults) {
      const [failure = ""] = test.failureMessages;
      this.run.test({
        file,
        line: test.location?.line,
        titles: [...test.ancestorTitles, test.title],
        status: ["passed", "failed"].includes(test.status) ? test.status : "skipped",
        message: failure.split("\n    at ")[0],
        stack: failure,
      });
    }
  }

  onRunComplete() {
    this.run?.end();
  }
};
