// node-tap runs each file as a program that prints TAP. Its subtests are the tests; the file's own assertions are one more.
const results = require("./results.cjs");

const POINT = /^(not )?ok(?: \d+)?(?: -)? ?(.*?)(?: (?<!\\)# (SKIP|TODO|time=).*?)?( \{)?$/i;
const INDENT = 4;

exports.watch = (file) => {
  let run, explained, inYaml;
  let rest = "";
  const open = [{ titles: [] }]; // the file, then each subtest that has begun

  function close(status) {
    const { titles, failure, asserts, hasChildren } = open.pop();
    // A test that only holds others answers for nothing itself, unless none of them explains its failure.
    const blameless = hasChildren && !failure && (status !== "failed" || hasChildren === "failed");
    if (open.length) open.at(-1).hasChildren = status === "failed" ? status : open.at(-1).hasChildren || true;
    if (blameless && !asserts) return;
    run.test({ file, titles, status: blameless ? "passed" : status, message: failure?.join("\n"), stack: failure?.join("\n") });
  }

  function point(depth, [, not, name, directive, opens]) {
    const status = /skip|todo/i.test(directive) ? "skipped" : not ? "failed" : "passed";
    const parent = open[depth];
    if (opens) return open.push({ titles: [...parent.titles, name], status });
    if (open.length > depth + 1) {
      open.length = depth + 2;
      return close(status);
    }
    if (status === "skipped") return run.test({ file, titles: [...parent.titles, name], status });
    parent.asserts = true;
    if (not && !parent.failure) explained = parent.failure = [name];
  }

  function read(line) {
    const text = line.trim();
    if (!run) return text.startsWith("TAP version") && (run = results.begin());
    if (inYaml || text === "---") {
      inYaml = text !== "...";
      return inYaml && text !== "---" && explained?.push(line.slice(INDENT * (open.length - 1) + 2));
    }
    explained = undefined;
    const depth = Math.floor(line.search(/\S|$/) / INDENT);
    const found = POINT.exec(text);
    if (text.startsWith("# Subtest: ")) open.push({ titles: [...open.at(-1).titles, text.slice("# Subtest: ".length)] });
    else if (found && depth < open.length) point(depth, found);
    else if (text === "}" && open.at(-1).status) close(open.at(-1).status);
    else if (/^1\.\.\d/.test(line)) open[0].planned = true;
  }

  const { write } = process.stdout;
  process.stdout.write = function (chunk, ...others) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    lines.forEach(read);
    return write.call(this, chunk, ...others);
  };

  let crash;
  process.on("uncaughtExceptionMonitor", (error) => (crash = error));
  process.on("exit", () => {
    if (!run && crash) {
      run = results.begin();
      run.unloadable({ file, message: crash.message, stack: crash.stack });
      return run.end();
    }
    const { planned, failure, asserts } = open[0];
    if (asserts) run.test({ file, status: failure ? "failed" : "passed", message: failure?.join("\n"), stack: failure?.join("\n") });
    if (planned) run.end();
  });
};
