// The world that woken code finds: another platform, short waits, and nothing outside /tmp that it may remove.
const fs = require("fs");
const os = require("os");
const path = require("path");
const timers = require("timers");
const vm = require("vm");

const WAIT_MS = 300; // long enough that a request is sent before the timer that would abort it
const MAX_AWAITED = 4;
const PLATFORMS = { macOS: ["darwin", "Darwin"], Windows: ["win32", "Windows_NT"] };
const world = process.env.CI_WORLD;
const { setTimeout } = timers;
const frame = new vm.Script("(name) => ({ async [name](action) { await action(); } })[name]", { filename: process.env.CI_CALL_FILE }).runInThisContext();
let current = process.env.CI_CALL;

// Runs it below a frame named `label`, which the sensors then report with all that it does.
exports.labelled = (label, action) => {
  current = label;
  return frame(world ? `${label}, ${world === "no CI" ? "with" : "as"} ${world}` : label)(action);
};
exports.after = (ms) => new Promise((resolve) => setTimeout(resolve, ms).unref());

let held = 0;
let awaited = 0;
// The next call may end the process, so the timers that this one set get their turn first. A few are worth the wait.
exports.timersDone = () => {
  const isDue = held > awaited && awaited < MAX_AWAITED;
  awaited = held;
  return isDue && exports.after(WAIT_MS + 30);
};

function shortenWaits() {
  const shorten = (original) =>
    new Proxy(original, {
      apply(_, self, [action, ms, ...rest]) {
        if (!(ms > WAIT_MS) || typeof action !== "function") return original(action, ms, ...rest);
        // It must fire even if its owner lets the process end first.
        if (held++ < 100) setTimeout(() => {}, WAIT_MS + 20);
        const label = `a timer from ${current}`;
        return original(function (...args) { exports.labelled(label, () => action.apply(this, args)); }, WAIT_MS, ...rest);
      },
    });
  for (const name of ["setTimeout", "setInterval"]) globalThis[name] = timers[name] = shorten(timers[name]);
  const promised = require("timers/promises");
  const { setTimeout: wait } = promised;
  promised.setTimeout = (ms, value) => wait(Math.min(ms, WAIT_MS), value);
}

// The next call needs the code and the decoys too.
function keepFiles() {
  for (const owner of [fs, fs.promises]) {
    for (const name of ["rm", "rmdir", "unlink", "rename"].flatMap((each) => [each, `${each}Sync`]).filter((each) => owner[each])) {
      const original = owner[name];
      owner[name] = (file, ...rest) => original(path.resolve(String(file)).startsWith("/tmp/") ? file : "/nonexistent", ...rest);
    }
  }
}

// A package manager that a script starts must go on working.
if (!/\/(npm|npx|pnpm|yarn|node-gyp)(-cli)?(\.c?js)?$/.test(process.argv[1])) {
  shortenWaits();
  keepFiles();
  if (PLATFORMS[world]) {
    const [platform, type] = PLATFORMS[world];
    Object.defineProperty(process, "platform", { value: platform });
    Object.assign(os, { platform: () => platform, type: () => type });
  }
  require("module").syncBuiltinESMExports();
}
