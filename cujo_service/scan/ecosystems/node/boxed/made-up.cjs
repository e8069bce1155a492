// Calls a function with arguments that are made up from its parameters' names.
const WORD = "sample";
const NUMBER = 2; // no live process has this id, and 1 is the supervisor's
const BY_NAME = [
  [/url$|uri$|endpoint$/i, () => "https://sample.invalid/"],
  [/host(name)?$/i, () => "sample.invalid"],
  [/^(cb|fn|callback|done|next|handler|listener)$/, () => () => {}],
  [/^n$|(count|size|width|length|index|port|pid|timeout|limit|amount|number|ms)$/i, () => NUMBER],
  [/^(opts|options|config|settings|headers|params)$/, () => ({})],
  [/^(args|argv|items|list|rows|files)$/, () => [WORD]],
];

// It has every property, and can be called, constructed, printed and looped over.
const anything = new Proxy(function () {}, {
  get(target, key) {
    if (key === Symbol.toPrimitive) return (hint) => (hint === "number" ? NUMBER : WORD);
    if (key === Symbol.iterator) return () => [anything].values();
    if (key === "toJSON") return () => WORD;
    if (key === "length") return 1;
    return key === "then" || typeof key === "symbol" ? undefined : key === "prototype" ? target.prototype : anything;
  },
  apply: () => anything,
  construct: () => anything,
  set: () => true,
});

const sourceOf = (fn) => Function.prototype.toString.call(fn);
const isClass = (fn) => sourceOf(fn).startsWith("class");

function attempts(fn) {
  const head = (isClass(fn) ? /constructor\s*\(([^)]*)/ : /^(?:async )?(\w+) ?=>|\(([^)]*)/).exec(sourceOf(fn).slice(0, 5000));
  const names = (head?.[1] ?? head?.[2] ?? "").split(",").map((each) => each.trim()).filter(Boolean).slice(0, Math.max(fn.length, 1));
  const guess = (name) => (name.startsWith("{") ? anything : (BY_NAME.find(([pattern]) => pattern.test(name))?.[1]() ?? WORD));
  return names.length ? [names.map(guess), names.map(() => anything), names.map(() => NUMBER)] : [[]];
}

// One that takes no arguments of ours still has whatever property it is asked for.
function instanceOf(kind) {
  for (const args of attempts(kind)) {
    try {
      return new kind(...args);
    } catch {}
  }
  return new Proxy(Object.create(kind.prototype), { get: (target, key) => (key in target ? target[key] : anything[key]) });
}

// `self` makes what a method is called on. A function that it returns, as a factory does, is called too.
async function call(fn, self = () => undefined, depth = 0) {
  if (isClass(fn)) return void instanceOf(fn);
  for (const args of attempts(fn)) {
    try {
      let result = fn.apply(self(), args);
      if (/Generator/.test(fn.constructor?.name)) result = result.next();
      if (result instanceof Promise) result = await result;
      return typeof result === "function" && result !== anything && !depth ? await call(result, self, 1) : undefined;
    } catch {}
  }
  // A constructor of the old kind needs a `this`.
  if (fn.prototype && !self()) instanceOf(fn);
}

module.exports = { call, instanceOf, sourceOf };
