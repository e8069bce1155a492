// Calls a function with arguments that are made up from its parameters' names.
const WORD = "sample";
const NUMBER = 2; // no live process has this id, and 1 is the supervisor's
const MAX_USES = 20_000; // of made-up objects in one attempt; a loop that waits for one to change would never end
// Each is given the decoy text that stands for the parameter.
const BY_NAME = [
  [/url$|uri$|endpoint$/i, () => "https://sample.invalid/"],
  [/host(name)?$/i, () => "sample.invalid"],
  [/^(cb|fn|callback|done|next|handler|listener)$/, () => () => {}],
  [/^n$|(count|size|width|length|index|port|pid|timeout|limit|amount|number|ms)$/i, () => NUMBER],
  [/^(opts|options|config|settings|headers|params)$/, () => ({})],
  [/^(args|argv|items|list|rows|files)$/, (text) => [text]],
];

let decoys = { argument: WORD, "secret argument": WORD };
let secretNames = /$^/;
let uses = 0;
function useDecoys(given) {
  decoys = given;
  secretNames = new RegExp(given.secret_names);
}
const isSecret = (name) => (name.match(/[\w$]+/g) ?? []).some((word) => secretNames.test(word.replaceAll("_", "").toLowerCase()));

// It has every property, and can be called, constructed, printed and looped over. As text, it is one of the decoys.
function madeUpObject(decoy) {
  const used = (value) => {
    if (++uses > MAX_USES) throw new Error("used up");
    return value;
  };
  const made = new Proxy(function () {}, {
    get(target, key) {
      used();
      if (key === Symbol.toPrimitive) return (hint) => (hint === "number" ? NUMBER : decoys[decoy]);
      if (key === Symbol.iterator) return () => [made].values();
      if (key === "toJSON" || key === "toString") return () => decoys[decoy];
      if (key === "length") return 1;
      if (key === "then" || typeof key === "symbol") return undefined;
      return key === "prototype" ? target.prototype : isSecret(key) ? secret : made;
    },
    apply: () => used(made),
    construct: () => used(made),
    set: () => true,
  });
  return made;
}
const anything = madeUpObject("argument");
const secret = madeUpObject("secret argument");

const sourceOf = (fn) => Function.prototype.toString.call(fn);
const isClass = (fn) => sourceOf(fn).startsWith("class");

function* attempts(fn) {
  const head = (isClass(fn) ? /constructor\s*\(([^)]*)/ : /^(?:async )?(\w+) ?=>|\(([^)]*)/).exec(sourceOf(fn).slice(0, 5000));
  const written = (head?.[1] ?? head?.[2] ?? "").replace(/\{[^}]*\}/g, "{}").split(",").map((part) => part.split("=")[0].trim()).filter(Boolean);
  // An optional parameter is left out, unless a secret comes after it.
  const names = written.slice(0, Math.max(fn.length, 1, written.findLastIndex(isSecret) + 1));
  const guess = (name) => {
    const text = decoys[isSecret(name) ? "secret argument" : "argument"];
    return name.startsWith("{") ? anything : (BY_NAME.find(([pattern]) => pattern.test(name))?.[1](text) ?? text);
  };
  const makers = [guess, (name) => (isSecret(name) ? secret : anything), () => NUMBER];
  for (const make of names.length ? makers : [guess]) {
    uses = 0;
    yield names.map(make);
  }
  uses = 0;
}

// Each method gets a new instance, so arguments that a class has refused, which can be slow, are not tried again.
const refusals = new WeakMap();

// One that takes no arguments of ours still has whatever property it is asked for.
function instanceOf(kind) {
  let tried = 0;
  for (const args of attempts(kind)) {
    if (tried++ < refusals.get(kind)) continue;
    try {
      return new kind(...args);
    } catch {
      refusals.set(kind, tried);
    }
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
      return typeof result === "function" && result !== anything && result !== secret && !depth ? await call(result, self, 1) : undefined;
    } catch {}
  }
  // A constructor of the old kind needs a `this`.
  if (fn.prototype && !self()) instanceOf(fn);
}

module.exports = { anything, call, instanceOf, sourceOf, useDecoys };
