// Holds a probe's output, on stdin, to its format's published definition: formats.cjs FORMAT
const assert = require("node:assert");
const fs = require("node:fs");
const process = require("node:process");

const text = fs.readFileSync(0, "utf8");

function validate(Validator, schema) {
  // SARIF's patterns are not valid with the flag "u".
  const validator = new Validator({ strict: false, allErrors: true, unicodeRegExp: false });
  require("ajv-formats")(validator);
  assert(validator.validate(schema, JSON.parse(text)), validator.errorsText());
}

// Decodes each command, and has GitHub's own library write it again.
function rewriteCommands() {
  const core = require("@actions/core");
  let written = "";
  process.stdout.write = (line) => (written += line);
  for (const line of text.trimEnd().split("\n")) {
    const [, command, list, message] = line.match(/^::(\w+) (.*?)::(.*)$/);
    const pairs = list.split(",").map((pair) => pair.split(/=(.*)/, 2).map(decodeURIComponent));
    const { title, file, line: startLine, endLine } = Object.fromEntries(pairs);
    core[command](decodeURIComponent(message), { title, file, startLine, endLine });
  }
  assert.strictEqual(text, written);
}

const checks = {
  github: rewriteCommands,
  sarif: () =>
    validate(require("ajv-draft-04"), require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json")),
  elements: () => validate(require("ajv"), require("mutation-testing-report-schema").schema),
};
checks[process.argv[2]]();
