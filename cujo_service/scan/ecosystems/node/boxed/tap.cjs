// Mocha takes one reporter, and `node --test` refuses an added one beside a script's own. So we listen to their events.
const { prototype } = require("events");

// Shows `look` every event of this process, before its listeners, until `look` returns true.
module.exports = (look) => {
  const original = prototype.emit;
  let found = false;
  prototype.emit = function emit(...event) {
    if (!found) found = look(this, ...event);
    if (found && prototype.emit === emit) prototype.emit = original;
    return original.apply(this, event);
  };
};
