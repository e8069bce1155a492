// Loads a file as CommonJS, as a module or as TypeScript, and gets at the functions that it does not export.
const fs = require("fs");
const Module = require("module");
const { pathToFileURL } = require("url");
const { anything } = require("./made-up.cjs");

const MAX_STAND_INS = 10; // for packages that one file lacks
const DECLARATION = /^(?:export\s+)?(?:default\s+)?(?:async\s+)?(?:function\s*\*?\s*|(?:class|const|let|var)\s+)([A-Za-z_$][\w$]*)/gm;
const RESERVED = new Set(["extends", "enum", "await", "yield"]);
const HOOKS = `let endings;
export const initialize = (data) => void (endings = data);
// A build for bundlers leaves out the endings of the files that it imports.
export async function resolve(specifier, context, next) {
  for (const ending of ["", ".js", "/index.js"]) {
    try {
      return await next(specifier + ending, context);
    } catch {}
  }
  return next(specifier, context);
}
export async function load(url, context, next) {
  const loaded = await next(url, context);
  const ending = loaded.source && endings[url.split("?")[0]];
  return ending ? { ...loaded, source: Buffer.from(loaded.source) + ending } : loaded;
}`;
const declared = (globalThis[Symbol.for("declared")] = {});
const endings = {};
let hooked;

// A last line for the file, which hands over whatever it declares at its top level.
function endingOf(file) {
  const names = new Set([...fs.readFileSync(file, "utf8").matchAll(DECLARATION)].map((match) => match[1]));
  const getters = [...names].filter((name) => !RESERVED.has(name)).map((name) => `get ${name}() { return ${name}; }`);
  return `\n;globalThis[Symbol.for("declared")][${JSON.stringify(file)}] = { ${getters.join(", ")} };\n`;
}

// With what the project itself has. Failing both, a Node from 22.18 on strips the types.
function learnTypeScript(file) {
  const own = Module.createRequire(file);
  try {
    own("tsx/cjs");
    return own("tsx/esm/api").register();
  } catch {}
  try {
    const { transpileModule } = own("typescript");
    const compilerOptions = { module: "commonjs", target: "es2022", esModuleInterop: true, jsx: "react" };
    const compile = (module, name) => module._compile(transpileModule(fs.readFileSync(name, "utf8"), { compilerOptions, fileName: name.replace(/\.[cm]ts$/, ".ts") }).outputText, name, "commonjs");
    if (transpileModule) for (const ending of [".ts", ".cts", ".mts", ".tsx"]) require.extensions[ending] = compile;
    const { _resolveFilename } = Module;
    Module._resolveFilename = function (request, ...rest) {
      try {
        return _resolveFilename.call(this, request, ...rest);
      } catch {
        return _resolveFilename.call(this, request.replace(/\.([cm]?)js$/, ".$1ts"), ...rest);
      }
    };
  } catch {}
}

exports.prepare = (files) => {
  for (const file of files) endings[pathToFileURL(file)] = endingOf(file);
  const { _compile } = Module.prototype;
  Module.prototype._compile = function (source, file, ...rest) {
    return _compile.call(this, source + (files.includes(file) ? endings[pathToFileURL(file)] : ""), file, ...rest);
  };
  const typed = files.find((file) => /\.[cm]?tsx?$/.test(file));
  if (typed) learnTypeScript(typed);
};

// A package that the file asks for and the box lacks, such as an optional one, is made up.
const lacking = new Set();
const { _load } = Module;
Module._load = function (request, ...rest) {
  return lacking.has(request) ? anything : _load.call(this, request, ...rest);
};

function requireWithStandIns(file) {
  for (let tries = 0; ; tries++) {
    try {
      return require(file);
    } catch (error) {
      const name = error?.code === "MODULE_NOT_FOUND" && /^Cannot find module '([^']+)'/.exec(error.message)?.[1];
      if (!name || name === file || tries === MAX_STAND_INS) throw error;
      lacking.add(name);
    }
  }
}

exports.load = async (file) => {
  let exported;
  try {
    exported = requireWithStandIns(file);
  } catch (error) {
    const isModule = error instanceof SyntaxError || /ESM|ASYNC_MODULE|NOT_EXPORTED|ERR_MODULE_NOT_FOUND|DIR_IMPORT/.test(error?.code) || /ES module scope/.test(error?.message);
    if (!isModule) throw error;
    hooked ??= (Module.register?.(`data:text/javascript,${encodeURIComponent(HOOKS)}`, { data: endings }), true);
    exported = await import(pathToFileURL(file));
  } finally {
    lacking.clear();
  }
  return [exported, declared[file]];
};
