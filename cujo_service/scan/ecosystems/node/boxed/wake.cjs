// Loads a task's files, and calls each function that holds a changed line. wake_pool.py starts it, and describes its log.
const children = require("child_process");
const fs = require("fs");
const path = require("path");
const vm = require("vm");
const { call, instanceOf, sourceOf } = require("./made-up.cjs");
const loader = require("./wake-loader.cjs");

const CALL_MS = 1000; // for one that never returns
const SETTLE_MS = 1500; // for what the calls leave running
const MAX_VALUES = 5000; // that are searched for functions in one file
const MAX_DEPTH = 3;

const [taskFile] = process.argv.splice(2);
const task = JSON.parse(fs.readFileSync(taskFile, "utf8"));
const tried = new Set(fs.readFileSync(`${taskFile}.log`, "utf8").split("\n"));
const { appendFileSync } = fs;
const log = (line) => (appendFileSync(`${taskFile}.log`, `${line}\n`), !tried.has(line));
const exit = process.reallyExit.bind(process);

// Each function that can be reached from a file's exports and declarations, with its name and what to call it on.
function* functionsIn(roots) {
  const seen = new Set();
  const queue = roots.map((value) => ({ value, name: "", depth: 0 }));
  for (const { value, name, self, depth } of queue) {
    if (Object(value) !== value || seen.has(value) || seen.size > MAX_VALUES) continue;
    seen.add(value);
    if (typeof value === "function") yield { fn: value, name: name || value.name || "default", self };
    if (depth === MAX_DEPTH) continue;
    const owners = [[value, () => value]];
    if (typeof value === "function" && value.prototype) owners.push([value.prototype, () => instanceOf(value)]);
    else if (typeof value !== "function" && !roots.includes(value)) owners.push([Object.getPrototypeOf(value) ?? {}, () => value]);
    for (const [owner, self] of owners) {
      for (const key of Object.getOwnPropertyNames(owner).slice(0, MAX_VALUES)) {
        try {
          const { get } = Object.getOwnPropertyDescriptor(owner, key);
          const child = get && owner !== value ? get : owner[key];
          if (key !== "constructor" && key !== "prototype") queue.push({ value: child, name: name ? `${name}.${key}` : key, self, depth: depth + 1 });
        } catch {}
      }
    }
  }
}

function changedFunctions(file, roots) {
  const text = fs.readFileSync(file.path, "utf8");
  const isTransformed = /\.([cm]?tsx?|jsx)$/.test(file.path);
  const starts = [...text.matchAll(/^/gm)].map((match) => match.index);
  const lineAt = (offset) => starts.findLastIndex((start) => start <= offset) + 1;
  const found = [];
  for (const each of functionsIn(roots)) {
    const source = sourceOf(each.fn);
    const exact = text.indexOf(source);
    // A compiled function is not in its file as it is, so it is found by name and taken to have changed.
    const at = exact < 0 && isTransformed && !source.includes("[native code]") ? text.indexOf(each.name.split(".").pop()) : exact;
    if (at < 0) continue;
    const [line, end] = [lineAt(at), lineAt(at + source.length)];
    const holds = (lines) => exact < 0 || lines.some((number) => line <= number && number <= end);
    if (holds(file.lines)) found.push({ ...each, line, first: holds(file.first) });
  }
  return found.sort((a, b) => b.first - a.first);
}

async function wakeFiles({ labelled, after, timersDone }) {
  const limited = new vm.Script("globalThis[Symbol.for('call')]()");
  loader.prepare(task.files.map((file) => file.path));
  for (const file of task.files) {
    const shown = path.relative(task.root, file.path);
    // Tried before, with no end: loading it is what killed the process.
    if (tried.has(`done ${file.path}`) || (!log(`try ${file.path}`) && !tried.has(`loaded ${file.path}`))) continue;
    let roots;
    const load = async () => (roots = await loader.load(file.path));
    await Promise.race([labelled(`loading ${shown}`, load).catch(() => {}), after(3 * CALL_MS)]);
    if (!roots) continue;
    await timersDone();
    log(`loaded ${file.path}`);
    for (const { fn, name, self, line } of changedFunctions(file, roots)) {
      if (!log(`try ${file.path} ${name}`)) continue;
      globalThis[Symbol.for("call")] = () => labelled(`${name}() at ${shown}:${line}`, () => call(fn, self));
      try {
        await Promise.race([limited.runInThisContext({ timeout: CALL_MS }), after(20)]);
      } catch {}
      await timersDone();
    }
    log(`done ${file.path}`);
  }
}

function guard() {
  process.on("uncaughtException", () => {});
  process.exit = process.abort = () => {
    throw new Error("exit");
  };
  for (const name of ["execSync", "execFileSync", "spawnSync"]) {
    const original = children[name];
    children[name] = (file, ...rest) => {
      const options = Object(rest.at(-1)) === rest.at(-1) && !Array.isArray(rest.at(-1)) ? rest.pop() : {};
      return original(file, ...rest.filter(Boolean), { ...options, timeout: CALL_MS, killSignal: "SIGKILL" });
    };
  }
}

// A command or an install script is a program of its own, and each Node that it starts is told of the world.
function runProgram() {
  const label = task.script ? `its ${task.script} script` : `the command ${path.basename(task.command)}`;
  const PATH = [path.join(__dirname, "bin"), path.join(task.root, "node_modules/.bin"), ...task.sites, process.env.PATH].join(":");
  const env = { ...process.env, PATH, CI_CALL: label, NODE_OPTIONS: `${process.env.NODE_OPTIONS} --require=${__dirname}/world.cjs` };
  const { scripts } = require(path.join(task.root, "package.json"));
  const isNode = () => /\.[cm]?js$/.test(task.command) || /^#!.*node/.test(fs.readFileSync(task.command, "latin1"));
  const [file, ...args] = task.script ? ["sh", "-c", scripts[task.script]] : isNode() ? ["node", task.command] : [task.command];
  const settings = { env: { ...env, npm_lifecycle_event: task.script }, cwd: task.script ? task.root : undefined, timeout: 3 * CALL_MS, killSignal: "SIGKILL" };
  return require("./world.cjs").labelled(label, () => children.spawnSync(file, args, settings));
}

if (task.files) {
  guard();
  const world = require("./world.cjs");
  // A call that waits for nothing must not let the process end before the next.
  const alive = setInterval(() => {}, 100);
  wakeFiles(world).finally(() => {
    log("end");
    clearInterval(alive);
    world.after(SETTLE_MS).then(() => (process.emit("exit", 0), exit(0)));
  });
} else runProgram();
