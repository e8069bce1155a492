// Shortens waits without a race: a timer is held until the process has nothing else to do, and the date then jumps to it.
// So a request is always sent before the timer that would abort it fires, however busy the machine is.
const { AsyncResource } = require("async_hooks");
const net = require("net");
const timers = require("timers");

const MAX_REPEATS = 20; // of one interval
const MAX_FIRED = 1000; // for one call; past that it is a loop that never ends
const BUSY_MS = 2000; // that a timer gives way to a connection or a program which never ends
const { setTimeout, setInterval, clearTimeout, setImmediate } = timers;

const held = new Map();
const firedBy = new Map(); // how many of each call's timers have fired
const parked = new Set(); // the calls whose timers wait until `resume`
let currentCall;
let ahead = 0;

function hold(original, repeats) {
  return new Proxy(original, {
    apply(_, self, [action, ms, ...rest]) {
      if (typeof action !== "function") return original(action, ms, ...rest);
      const delay = Math.max(1, Number(ms) || 1);
      const entry = { due: ahead + delay, delay, left: repeats, call: currentCall() };
      entry.fire = AsyncResource.bind(() => {
        entry.due = ahead + delay;
        if (!--entry.left) held.delete(timer), clearTimeout(timer);
        action.apply(timer, rest);
      });
      // The real timer is what its owner clears. It fires by itself only if the process stays busy for that long.
      const timer = original(() => (parked.has(entry.call) ? timer.refresh() : entry.fire()), delay).unref();
      timer.ref = () => timer;
      held.set(timer, entry);
      return timer;
    },
  });
}

const unparked = () => [...held].filter(([timer, entry]) => !timer._destroyed && !parked.has(entry.call));
const firedFor = (entry) => firedBy.get(entry.call) ?? 0;

// Fires a timer, and says whether there was one. Calls take turns, so that one's endless loop cannot hide another's timer.
function fireNext() {
  for (const timer of held.keys()) if (timer._destroyed) held.delete(timer);
  const earlier = (first, second) => ((firedFor(first) - firedFor(second) || first.due - second.due) <= 0 ? first : second);
  const entries = unparked().map(([, entry]) => entry).filter((entry) => firedFor(entry) < MAX_FIRED);
  if (!entries.length) return false;
  const next = entries.reduce(earlier);
  firedBy.set(next.call, firedFor(next) + 1);
  ahead = Math.max(ahead, next.due);
  setImmediate(next.fire);
  return true;
}

function moveTheDate(shift) {
  const { now } = Date;
  const moved = () => now() + shift + Math.round(ahead);
  Date.now = moved;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (target, args, kind) => Reflect.construct(target, args.length ? args : [moved()], kind),
    apply: (target) => String(new target(moved())),
  });
}

let onQuiet = () => {};

// `labelNow` gives the label of the call that the running code belongs to.
exports.shorten = (shift, labelNow) => {
  currentCall = labelNow;
  moveTheDate(shift);
  globalThis.setTimeout = timers.setTimeout = hold(setTimeout, 1);
  globalThis.setInterval = timers.setInterval = hold(setInterval, MAX_REPEATS);
  const later = timers.setTimeout;
  require("timers/promises").setTimeout = (ms, value) => new Promise((resolve) => later(resolve, ms, value));
  AbortSignal.timeout = (ms) => {
    const controller = new AbortController();
    later(() => controller.abort(), ms);
    return controller.signal;
  };
  const { wait } = Atomics;
  Atomics.wait = (array, index, value, ms) => wait(array, index, value, ms > 20 && ms < Infinity ? 20 : ms);
  // Nobody will call a server, or change a watched file.
  for (const [owner, name] of [[net.Server.prototype, "listen"], [require("fs"), "watch"], [require("fs"), "watchFile"], [require("dgram").Socket.prototype, "bind"]]) {
    owner[name] = new Proxy(owner[name], { apply: (original, self, args) => Reflect.apply(original, self, args).unref() });
  }
  let isBusy = true;
  process.on("beforeExit", () => {
    isBusy = false;
    if (!fireNext()) onQuiet();
  });
  setInterval(() => {
    if (isBusy) fireNext();
    isBusy = true;
  }, BUSY_MS).unref();
};

// Resolves once the process has nothing left to do: to "quiet", or to "endless" if timers kept coming.
// With `ms`, it resolves to "busy" if that takes longer.
exports.quiet = (ms) =>
  new Promise((resolve) => {
    firedBy.clear();
    const limit = ms && setTimeout(resolve, ms, "busy").unref();
    onQuiet = () => {
      clearTimeout(limit);
      const left = unparked();
      for (const [timer] of left) clearTimeout(timer);
      // From an immediate, or the process would end before it has another turn.
      setImmediate(resolve, left.length ? "endless" : "quiet");
    };
  });

// A call that keeps trying again would keep the process busy through all later calls, so its timers are put off.
exports.park = (label) => parked.add(label);
exports.resume = () => parked.clear();
