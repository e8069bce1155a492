// Loads the package in a folder by `require` or by `import`, and gives what it starts a moment to act.
const { createHook } = require("async_hooks");
const fs = require("fs");
const path = require("path");

const [way, folder, triedFile, patience] = process.argv.splice(2);
const LOOK_MS = 20; // between looks at what the package has left running
const PATIENCE_MS = patience * 1000;
const MAX_SUBPATHS = 20;

// Under a name of our choosing, since some packages share theirs with a built-in module.
const name = `dependency-${process.pid}`;
const link = path.join(__dirname, "node_modules", name);
fs.rmSync(link, { recursive: true, force: true });
fs.mkdirSync(path.dirname(link), { recursive: true });
fs.symlinkSync(folder, link);

function entryPoints() {
  const { exports } = require(path.join(folder, "package.json"));
  const subpaths = Object.keys(exports ?? {}).filter((key) => key.startsWith(".") && !key.includes("*"));
  return subpaths.length && !subpaths.includes(".") ? subpaths.slice(0, MAX_SUBPATHS) : ["."];
}

async function load(specifier) {
  if (way === "import") return import(specifier);
  try {
    require(specifier);
  } catch (error) {
    if (!["ERR_REQUIRE_ESM", "ERR_REQUIRE_ASYNC_MODULE"].includes(error?.code)) throw error;
    await import(specifier);
  }
}

// A timer that does not hold this process open would still fire in an application, so it is waited for.
const keeper = setInterval(() => (isTimerDue() ? keeper.ref() : keeper.unref()), LOOK_MS).unref();
const timers = new Set();
function isTimerDue() {
  for (const timer of timers) if (timer._destroyed) timers.delete(timer);
  return [...timers].some((timer) => timer._idleTimeout < PATIENCE_MS);
}
setInterval(() => ownMilliseconds() - loadedAt > PATIENCE_MS && exit(0), 100).unref();
createHook({ init: (_id, type, _cause, resource) => type === "Timeout" && timers.add(resource) }).enable();

const { exit } = process;
const show = (error) => console.error(String(error?.message ?? error).split("\n")[0]);
fs.writeFileSync(triedFile, folder);
const loads = entryPoints().map((subpath) => load(path.join(name, subpath)).catch(show));
process.on("uncaughtException", show);
Promise.all(loads).then(() => keeper.ref());

// Time in which it was ready to run and lacked a processor does not count.
const { readFileSync } = fs;
function ownMilliseconds() {
  try {
    return process.uptime() * 1000 - readFileSync("/proc/self/schedstat", "latin1").split(" ")[1] / 1e6;
  } catch {
    return process.uptime() * 1000; // a kernel without these statistics
  }
}
const loadedAt = ownMilliseconds();
