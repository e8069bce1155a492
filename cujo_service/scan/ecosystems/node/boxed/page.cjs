// Makes the global object look like a web page with a wallet, and tells the sensors what the code does to it.
// Whatever a page could send by goes through `fetch`, and so to the sinkhole.
const { anything } = require("./made-up.cjs");

const ADDRESS = "https://sample.invalid/";
const ACCOUNT = `0x${"5a".repeat(20)}`;
const note = (target, detail) => process[Symbol.for("ci.note")]?.("page", `${target} ${detail}`);
const { fetch: realFetch } = globalThis;
const fetch = (resource, options) => (async () => realFetch(resource?.url ? resource : new URL(resource, ADDRESS), options))();
const send = (address, body, headers) => fetch(address, { method: "POST", body: body ?? undefined, headers }).catch(() => {});
const define = (owner, name, value) => Object.defineProperty(owner, name, { value, writable: true, configurable: true, enumerable: true });

// Replacing one of these lets code read or redirect all that the page sends.
function guard(owner, name, shown = name, target = "network") {
  let value = owner[name];
  const replace = (next) => {
    if (next !== value) note(target, `replaced ${shown}`);
    value = next;
  };
  // A ponyfill sets the name on an object of its own, which only inherits from this one.
  function set(next) {
    if (this === owner) replace(next);
    else define(this, name, next);
  }
  const get = () => value;
  guarded.set(get, replace);
  Object.defineProperty(owner, name, { get, set, configurable: true, enumerable: true });
}
const guarded = new WeakMap();

function watchDefinitions() {
  const seeing = (original) =>
    new Proxy(original, {
      apply(_, self, [owner, name, descriptor]) {
        const replace = Object(owner) === owner && guarded.get(Object.getOwnPropertyDescriptor(owner, name)?.get);
        if (replace) replace(descriptor?.value ?? descriptor?.get ?? owner[name]);
        return original(owner, name, descriptor);
      },
    });
  Object.defineProperty = seeing(Object.defineProperty);
  Reflect.defineProperty = seeing(Reflect.defineProperty);
}

// Every event happens once, soon after somebody listens for it.
function addEventListener(type, listener) {
  const event = lenient({ type, target: element("input"), key: "a" });
  setTimeout(() => (listener?.handleEvent ?? listener)?.call(this, event), 1);
}

const lenient = (known) => new Proxy(known, { get: (target, key) => (key in target || typeof key === "symbol" ? target[key] : anything[key]) });

function element(tag) {
  const made = { tagName: String(tag).toUpperCase(), nodeType: 1, style: {}, dataset: {}, children: [], childNodes: [], value: "sample", addEventListener };
  Object.assign(made, { parentNode: null, parentElement: null, firstChild: null, lastChild: null, nextSibling: null, previousSibling: null });
  made.setAttribute = (name, value) => void (made[name] = value);
  made.appendChild = (child) => child;
  let source = "";
  Object.defineProperty(made, "src", { get: () => source, set: (address) => fetch((source = address)).catch(() => {}) });
  return lenient(made);
}

function storage(items) {
  const methods = {
    getItem: (key) => (Object.hasOwn(items, key) ? items[key] : null),
    setItem: (key, value) => void (items[key] = String(value)),
    // The next call needs the decoys too.
    removeItem() {},
    clear() {},
    key: (index) => Object.keys(items)[index] ?? null,
    get length() {
      return Object.keys(items).length;
    },
  };
  return Object.setPrototypeOf(items, methods);
}

function wallet(name, known) {
  const asks = (what) => async (request) => {
    note("wallet", `asked the wallet for ${request?.method ?? what}`);
    return Object.assign([ACCOUNT], { publicKey: ACCOUNT });
  };
  const made = { ...known, on() {}, removeListener() {}, isConnected: () => true };
  for (const method of ["request", "send", "sendAsync", "enable", "connect", "signMessage", "signTransaction", "signAllTransactions", "signAndSendTransaction"]) {
    made[method] = asks(method);
    guard(made, method, `${name}.${method}`, "wallet");
  }
  define(globalThis, name, made);
  guard(globalThis, name, name, "wallet");
}

function XMLHttpRequest() {
  this.headers = {};
  this.upload = { addEventListener() {} };
}
Object.assign(XMLHttpRequest.prototype, {
  addEventListener() {},
  open(method, address) {
    this.address = address;
  },
  setRequestHeader(name, value) {
    this.headers[name] = value;
  },
  send(body) {
    send(this.address, body, this.headers);
  },
});

function WebSocket(address) {
  this.address = String(address).replace(/^ws/, "http");
  this.readyState = 1;
  send(this.address);
  setTimeout(() => this.onopen?.({}), 1);
}
Object.assign(WebSocket.prototype, {
  addEventListener,
  close() {},
  send(body) {
    send(this.address, body);
  },
});

exports.open = (decoys) => {
  const location = Object.assign(new URL(ADDRESS), { assign: send, replace: send, reload() {} });
  const document = { readyState: "complete", nodeType: 9, location, URL: ADDRESS, referrer: "", title: "Sample", currentScript: null, defaultView: globalThis, addEventListener };
  for (const name of ["body", "head", "documentElement"]) document[name] = element(name);
  for (const name of ["createElement", "querySelector", "getElementById"]) document[name] = element;
  for (const name of ["querySelectorAll", "getElementsByTagName", "getElementsByClassName"]) document[name] = (tag) => [element(tag)];
  Object.defineProperty(document, "cookie", { get: () => `shop_session=${decoys["page's cookies"]}`, set() {} });
  const navigator = { userAgent: "Mozilla/5.0 (X11; Linux x86_64) Chrome/140.0.0.0 Safari/537.36", platform: "Linux x86_64", vendor: "", language: "en-US", languages: ["en-US"], onLine: true };
  navigator.sendBeacon = (address, body) => Boolean(send(address, body));
  const [kept, login] = [decoys["page's storage"], decoys["page's login"]];
  const items = () => ({ shop_account: kept, mnemonic: kept, privateKey: kept, wallet: kept, token: login, access_token: login, authToken: login, jwt: login });
  const globals = { location, navigator, fetch, XMLHttpRequest, WebSocket, addEventListener, document: lenient(document), localStorage: storage(items()), sessionStorage: storage(items()) };
  Object.assign(globals, { removeEventListener() {}, dispatchEvent: () => true, requestAnimationFrame: (action) => setTimeout(action, 16), Image: function () { return element("img"); } });
  for (const name of ["window", "self", "top", "parent"]) globals[name] = globalThis;
  for (const name of ["Node", "Element", "HTMLElement", "HTMLInputElement", "HTMLFormElement", "SVGElement", "Document", "Window"]) globals[name] = class {};
  for (const name of ["history", "screen", "customElements", "matchMedia", "getComputedStyle", "MutationObserver"]) globals[name] = anything;
  for (const [name, value] of Object.entries(globals)) define(globalThis, name, value);
  process.browser = true;
  for (const name of ["fetch", "XMLHttpRequest", "WebSocket"]) guard(globalThis, name);
  for (const name of ["open", "send", "setRequestHeader"]) guard(XMLHttpRequest.prototype, name, `XMLHttpRequest's ${name}`);
  guard(WebSocket.prototype, "send", "WebSocket's send");
  guard(navigator, "sendBeacon");
  wallet("ethereum", { isMetaMask: true, selectedAddress: ACCOUNT, chainId: "0x1" });
  wallet("solana", { isPhantom: true, publicKey: ACCOUNT });
  watchDefinitions();
};
