// Loads a task's files, and calls each function that holds a changed line. wake_pool.py starts it, and describes its log.
const children = require("child_process");
const fs = require("fs");
const path = require("path");
const { call, instanceOf, sourceOf, useDecoys } = require("./made-up.cjs");
const { park, quiet, resume } = require("./waits.cjs");
const loader = require("./wake-loader.cjs");
const { labelled } = require("./world.cjs");

const HEAD_START_MS = 300; // that a call's connections and programs get before the next call starts beside them
const MAX_VALUES = 50_000; // that are searched for functions in one file
const MAX_DEPTH = 3;

const [taskFile] = process.argv.splice(2);
const task = JSON.parse(fs.readFileSync(taskFile, "utf8"));
const skip = new Set(task.skip);
// Bound now, since woken code may replace any of them.
const { writeSync, openSync, fstatSync } = fs;
const { stringify } = JSON;
const { pid } = process;
const exit = process.reallyExit.bind(process);
const activeHandles = process._getActiveHandles.bind(process);

const logFile = `${taskFile}.log`;
const logInode = fs.statSync(logFile).ino;
let logDescriptor;

// Woken code may close any descriptor. Opening one for each line would be slow, since the sensors look at every such open.
function isLogOpen() {
  try {
    return fstatSync(logDescriptor).ino === logInode;
  } catch {
    return false;
  }
}

function log(...fields) {
  if (!isLogOpen()) logDescriptor = openSync(logFile, "a");
  writeSync(logDescriptor, `${stringify(fields)}\n`);
}

// Each function that can be reached from a file's exports and declarations, with its name and what to call it on.
function functionsIn(roots) {
  const [seen, found] = [new Set(), []];
  const queue = roots.map((value) => ({ value, name: "", depth: 0 }));
  for (const { value, name, self, depth } of queue) {
    if (Object(value) !== value || seen.has(value) || ArrayBuffer.isView(value) || value === globalThis || value === process) continue;
    if (seen.add(value).size > MAX_VALUES) return { found, isWhole: false };
    try {
      if (typeof value === "function") found.push({ fn: value, name: String(name || value.name || "default"), self });
      if (depth === MAX_DEPTH) continue;
      const owners = [[value, () => value]];
      if (typeof value === "function" && value.prototype) owners.push([value.prototype, () => instanceOf(value)]);
      else if (typeof value !== "function" && !roots.includes(value)) owners.push([Object.getPrototypeOf(value) ?? {}, () => value]);
      for (const [owner, self] of owners) {
        for (const key of Object.getOwnPropertyNames(owner)) {
          try {
            const { get } = Object.getOwnPropertyDescriptor(owner, key);
            const child = get && owner !== value ? get : owner[key];
            // Only what could hold a function: some packages export tables with a million rows.
            const mayHold = typeof child === "function" || (Object(child) === child && depth + 1 < MAX_DEPTH);
            if (mayHold && key !== "constructor" && key !== "prototype") queue.push({ value: child, name: name ? `${name}.${key}` : key, self, depth: depth + 1 });
          } catch {}
        }
      }
    } catch {}
  }
  return { found, isWhole: true };
}

// How many of the sorted numbers are at most `limit`.
function countUpTo(numbers, limit) {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

function changedFunctions(file, functions) {
  const text = fs.readFileSync(file.path, "utf8");
  const isTransformed = /\.([cm]?tsx?|jsx)$/.test(file.path);
  const starts = [0, ...[...text.matchAll(/\r\n?|\n/g)].map((match) => match.index + match[0].length)];
  const found = [];
  for (const candidate of functions) {
    const source = sourceOf(candidate.fn);
    if (source.includes("[native code]") && source.length < 100) continue;
    const exact = text.indexOf(source);
    // A compiled function is not in its file as it is, so it is found by name and taken to have changed.
    const at = exact < 0 && isTransformed ? text.indexOf(candidate.name.split(".").pop()) : exact;
    if (at < 0) continue;
    const [line, end] = [countUpTo(starts, at), countUpTo(starts, at + source.length)];
    const holds = (lines) => exact < 0 || countUpTo(lines, end) > countUpTo(lines, line - 1);
    if (holds(file.lines)) found.push({ ...candidate, line, first: holds(file.first) });
  }
  return found.sort((a, b) => b.first - a.first);
}

const unsettled = [];
const workers = new Set(); // they keep the process busy too, and are not among its handles
let exitsToIgnore = 0;

function putOff(label, handles) {
  for (const handle of handles) handle.unref();
  workers.clear();
  park(label);
  unsettled.push({ label, handles });
}

// Runs an action, and waits for all that it starts. What takes long goes on beside the next, and is waited for last.
async function attend(verb, label, action) {
  let hasReturned = false;
  log(verb, pid, label);
  labelled(label, () => action().catch(() => {}).finally(() => (hasReturned = true)));
  let outcome = await quiet(task.one_by_one ? 0 : HEAD_START_MS);
  while (outcome === "busy" && verb === "load" && !hasReturned) outcome = await quiet(HEAD_START_MS);
  // What a file leaves running gets a call's time, and not that for loading.
  if (outcome === "busy" && verb === "load") log("call", pid, label);
  const handles = outcome === "busy" ? [...activeHandles(), ...workers].filter((handle) => handle.unref) : [];
  if (outcome === "endless") log("cut", label, "waits for ever");
  if (handles.length) putOff(label, handles);
  else if (outcome === "busy") await quiet();
  if (verb === "call" && !handles.length) log("done", label);
  if (outcome === "busy" && verb === "load") log("load", pid, label);
}

async function wakeFile(file) {
  const shown = path.relative(task.root, file.path);
  if (skip.has(`loading ${shown}`)) return;
  let roots;
  let why = "loading it does not finish";
  const load = () => loader.load(file.path).then((loaded) => (roots = loaded), (error) => (why = `loading it fails: ${String(error?.message ?? error).split("\n")[0]}`));
  // A command's file exits when it is given no arguments, and its functions can be had only if it runs to its end.
  exitsToIgnore = 3;
  await attend("load", `loading ${shown}`, load);
  exitsToIgnore = 0;
  if (!roots) return log("failed", file.path, why);
  const { found, isWhole } = functionsIn(roots);
  log(...(isWhole ? ["loaded", file.path] : ["failed", file.path, `it exports more than ${MAX_VALUES} values`]));
  for (const { fn, name, self, line } of changedFunctions(file, found)) {
    const label = `${name}() at ${shown}:${line}`;
    if (!skip.has(label) && (task.only?.includes(name) ?? true)) await attend("call", label, () => call(fn, self));
  }
}

async function wakeFiles() {
  loader.prepare(task.files.map((file) => file.path));
  for (const file of task.files) await wakeFile(file).catch((error) => log("failed", file.path, `waking crashed there: ${error?.message}`));
  log("end");
  await attend("call", "the handlers of its exit", async () => process.emit("exit", 0));
  if (unsettled.length) {
    log("call", pid, unsettled[0].label + (unsettled.length > 1 ? ` and ${unsettled.length - 1} more` : ""));
    for (const handle of unsettled.flatMap(({ handles }) => handles)) handle.ref();
    resume();
    await quiet();
  }
  exit(0);
}

// No call may end the process or silence the events that the next one depends on.
function guard() {
  process.on("uncaughtException", () => {});
  process.exit = process.abort = () => {
    if (exitsToIgnore-- <= 0) throw new Error("exit");
  };
  process.removeAllListeners = () => process;
}

// A command or an install script is a program of its own, and each Node that it starts is told of the world.
function runProgram() {
  const label = task.script ? `its ${task.script} script` : `the command ${path.basename(task.command)}`;
  const PATH = [path.join(task.root, "node_modules/.bin"), ...task.sites, process.env.PATH].join(":");
  const env = { ...process.env, PATH, CI_CALL: label, NODE_OPTIONS: `${process.env.NODE_OPTIONS} --require=${__dirname}/world.cjs` };
  const { scripts } = require(path.join(task.root, "package.json"));
  const isNode = () => /\.[cm]?js$/.test(task.command) || /^#!.*node/.test(fs.readFileSync(task.command, "latin1"));
  const [file, ...args] = task.script ? ["sh", "-c", scripts[task.script]] : isNode() ? ["node", task.command] : [task.command];
  const settings = { env: { ...env, npm_lifecycle_event: task.script }, cwd: task.script ? task.root : undefined, stdio: "ignore" };
  log("call", pid, label);
  labelled(label, () => children.spawnSync(file, args, settings));
  log("done", label);
}

if (task.files) {
  guard();
  process.on("worker", (worker) => workers.add(worker.once("exit", () => workers.delete(worker))));
  useDecoys(task.made_up);
  if (task.world === "browser") require("./page.cjs").open(task.made_up);
  wakeFiles();
} else runProgram();
