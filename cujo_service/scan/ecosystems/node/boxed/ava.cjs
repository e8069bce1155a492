// AVA runs each file in a worker thread or a child process, which tells the main process of each test.
const children = require("child_process");
const threads = require("worker_threads");
const results = require("./results.cjs");

let run;
let unfinished = 0;

function watch(worker, file) {
  run ??= results.begin();
  const waiting = new Set();
  let declared, error;
  const record = (title, status, err) => {
    waiting.delete(title);
    const message = [err?.message ?? err?.originalError?.message, ...(err?.formattedDetails ?? err?.values ?? []).map((each) => `${each.label}\n${each.formatted}`)];
    run.test({ file: file(), titles: [title], status, message: message.filter(Boolean).join("\n"), stack: err?.stack });
  };
  unfinished++;
  worker.on("message", (message) => {
    const { type, title, skip, todo, knownFailing, err } = message?.ava ?? {};
    if (type === "selected-test") (declared = true), skip || todo ? record(title, "skipped") : waiting.add(title);
    else if (type === "test-passed") record(title, knownFailing ? "skipped" : "passed");
    else if (type === "test-failed") record(title, "failed", err);
    else if (["hook-failed", "uncaught-exception"].includes(type)) error ??= err;
  });
  worker.once("exit", () => {
    unfinished--;
    if (error && !declared) run.unloadable({ file: file(), message: error.message ?? error.originalError?.message, stack: error.stack });
    // A failed hook, a timeout or an exit kept these from running. They are broken, not removed.
    for (const title of [...waiting]) record(title, "failed", error ?? { message: "The test did not finish." });
  });
}

// The file is among the options, which a worker gets as it starts or in its first message.
function fileOf(worker, method, options) {
  const send = worker[method];
  worker[method] = function (message, ...rest) {
    options ??= message?.ava?.options;
    return send.call(this, message, ...rest);
  };
  return () => options?.file;
}

const isTestWorker = (program) => /\/ava\/lib\/worker\/(base|subprocess)\.js$/.test(program);

threads.Worker = new Proxy(threads.Worker, {
  construct(Worker, [program, settings]) {
    const worker = new Worker(program, settings);
    if (isTestWorker(program)) watch(worker, fileOf(worker, "postMessage", settings?.workerData?.options));
    return worker;
  },
});
children.fork = new Proxy(children.fork, {
  apply(fork, self, args) {
    const child = fork.apply(self, args);
    if (isTestWorker(args[0])) watch(child, fileOf(child, "send"));
    return child;
  },
});
require("module").syncBuiltinESMExports();
process.on("exit", () => unfinished || run?.end());
