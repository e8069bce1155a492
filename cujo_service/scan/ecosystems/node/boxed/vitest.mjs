import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const STATUS = { pass: "passed", fail: "failed" };

export default class {
  onInit(vitest) {
    // With `bail`, a failure that base has too would hide every regression after it.
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      if (config?.bail) config.bail = 0;
      // Both sides run in one order.
      if (config?.sequence?.seed !== undefined) Object.assign(config.sequence, { shuffle: false, seed: 1 });
    }
    require("./preload.cjs").restoreArguments?.();
    this.run = require("./results.cjs").begin();
  }

  // Up to Vitest 3.
  onFinished(files = []) {
    if (this.finished) return;
    this.finished = true;
    for (const file of files) {
      const [error] = file.result?.errors ?? [];
      if (error && !file.tasks.length) this.run.unloadable({ file: file.filepath, message: error.message, stack: error.stack });
      for (const task of file.tasks) this.report(file.filepath, task, [], error);
    }
    this.run.end();
  }

  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }

  // A test that a failing hook kept from running is broken, though Vitest calls it skipped.
  report(file, task, parents, hookError) {
    const titles = [...parents, task.name];
    const error = task.result?.errors?.[0] ?? hookError;
    if (task.tasks) return task.tasks.forEach((child) => this.report(file, child, titles, error));
    const status = STATUS[task.result?.state] ?? (hookError ? "failed" : "skipped");
    this.run.test({ file, titles, status, line: task.location?.line, message: error?.message, stack: error?.stack });
  }
}
