// Loaded into every Node process of head's tests. It asks V8 which lines of the changed files ran, through source maps.
const fs = require("fs");
const { SourceMap } = require("module");
const path = require("path");
const { fileURLToPath } = require("url");

// Tests may replace these.
const { appendFileSync, readFileSync, readdirSync } = fs;
const { parse } = JSON;
const [checkout, ...targets] = readFileSync(path.join(__dirname, "targets"), "utf8").split("\0");
const note = (row) => appendFileSync(path.join(__dirname, "rows"), `${row}\n`);
const pathOf = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url.split("?")[0]);
const noted = new Set();
const layouts = new Map();
let session;

function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (_error, result) => (answer = result));
  return answer;
}

function sourceMapOf(file, source) {
  const url = /[#@] sourceMappingURL=(\S+)/.exec(source.slice(Math.max(0, source.lastIndexOf("sourceMappingURL=") - 2)))?.[1];
  if (!url) return undefined;
  const place = url.startsWith("data:") ? file : path.resolve(path.dirname(file), url);
  const map = parse(url.startsWith("data:") ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64") : readFileSync(place));
  map.sources = map.sources.map((each) => path.resolve(path.dirname(place), pathOf(map.sourceRoot ?? ""), pathOf(each ?? "")));
  // Some transformers name their one source from another folder.
  if (map.sources.length === 1 && path.basename(map.sources[0]) === path.basename(file)) map.sources = [file];
  return map;
}

// Where each word of a script is: its offset, the number of the changed file that it came from, and the line there.
function layoutOf(file, source) {
  const payload = sourceMapOf(file, source);
  const own = targets.indexOf(file);
  if (payload ? !payload.sources.some((each) => targets.includes(each)) : own < 0) return [];
  const map = payload && new SourceMap(payload);
  const lines = source.split("\n");
  // A wrapper keeps each line in its place. Other changes with no map leave nothing to go by.
  if (!map && Math.abs(lines.length - readFileSync(file, "utf8").split("\n").length) > 2) return note("lost"), [];
  const words = [];
  let offset = 0;
  lines.forEach((text, line) => {
    for (const { index } of text.startsWith("//") ? [] : text.matchAll(/\w+/g)) {
      const entry = map ? map.findEntry(line, index) : { generatedLine: line, originalSource: file, originalLine: line };
      const target = targets.indexOf(entry.originalSource);
      if (target >= 0 && entry.generatedLine === line) words.push([offset + index, target, entry.originalLine + 1]);
    }
    offset += text.length + 1;
  });
  return words;
}

function report({ url, scriptId, functions }) {
  const file = pathOf(url);
  if (!file.startsWith(checkout) || file.includes("/node_modules/")) return;
  let source = readFileSync(file, "utf8");
  if (!targets.includes(file) && !source.includes("sourceMappingURL=")) return;
  if (source.length !== functions[0].ranges[0].endOffset) {
    ask("Debugger.enable");
    source = ask("Debugger.getScriptSource", { scriptId }).scriptSource;
  }
  if (!layouts.has(source)) layouts.set(source, layoutOf(file, source));
  // Outer ranges come first, and inner ones overrule them.
  const ran = new Uint8Array(source.length);
  for (const { ranges } of functions) for (const each of ranges) ran.fill(each.count ? 1 : 0, each.startOffset, each.endOffset);
  const rows = new Set(layouts.get(source).map(([offset, target, line]) => `${ran[offset] ? "ran" : "code"} ${target} ${line}`));
  const fresh = [...rows].filter((row) => !noted.has(row) && noted.add(row));
  if (fresh.length) note(fresh.join("\n"));
}

function reportAll(scripts = []) {
  for (const script of scripts) {
    try {
      report(script);
    } catch {
      // Its file or its map is gone.
    }
  }
  ask("Debugger.disable");
}

// V8 has one set of counters, and reading resets them. So where the project measures too, we only read what it reads.
function watch({ Session }) {
  session = new Session();
  session.connect();
  const folder = process.env.NODE_V8_COVERAGE;
  let theirs = false;
  const { post } = Session.prototype;
  Session.prototype.post = function (method, ...rest) {
    const done = rest.at(-1);
    theirs ||= this !== session && method === "Profiler.startPreciseCoverage";
    if (this !== session && method === "Profiler.takePreciseCoverage" && typeof done === "function") {
      rest[rest.length - 1] = (error, answer) => (process.nextTick(reportAll, answer?.result), process._exiting && reportAll(answer?.result), done(error, answer));
    }
    return post.call(this, method, ...rest);
  };
  if (!folder) ask("Profiler.enable"), ask("Profiler.startPreciseCoverage", { callCount: false, detailed: true });
  return () => {
    if (theirs) return;
    if (!folder) return reportAll(ask("Profiler.takePreciseCoverage")?.result);
    require("v8").takeCoverage();
    const ours = readdirSync(folder).filter((name) => name.startsWith(`coverage-${process.pid}-`));
    for (const name of ours) reportAll(parse(readFileSync(path.join(folder, name))).result);
  };
}

// Vitest kills its workers, so they report before they answer for each file.
function beforeAnswers(owner, method, take) {
  const send = owner[method];
  if (!send) return;
  owner[method] = function (message, ...rest) {
    if (message?.taskId !== undefined || message?.type === "testfileFinished") take();
    return send.call(this, message, ...rest);
  };
}

// Some processes have no inspector. One is `node --test`, which only starts the others.
function watchIfPossible() {
  try {
    return watch(require("inspector"));
  } catch {
    return () => process.execArgv.includes("--test") || note("lost");
  }
}

if (process.features.inspector && !/\/(npm|npx|pnpm|yarn|corepack)(-cli|-[\d.]+)?(\.c?js)?$/.test(process.argv[1])) {
  const read = watchIfPossible();
  const take = () => {
    try {
      read();
    } catch {
      note("lost");
    }
  };
  note("watching");
  process.on("exit", take);
  if (process.env.VITEST) {
    beforeAnswers(process, "send", take);
    beforeAnswers(require("worker_threads").MessagePort.prototype, "postMessage", take);
  }
}
