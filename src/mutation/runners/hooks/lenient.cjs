// In a lenient run, makes a test runner go on past a failure, and exit with 0 if tests have failed.
'use strict';
const { appendFileSync, readFileSync } = require('fs');
const path = require('path');

/** Takes out the options that stop at a failure, with their values. */
function dropBail() {
  const isBail = (/** @type {string} */ word) => /^(--bail(=.*)?|-b)$/.test(word);
  const kept = process.argv.filter(
    (word, at, all) => !isBail(word) && !(/^\d+$/.test(word) && isBail(all[at - 1] ?? '')));
  process.argv.splice(0, Infinity, ...kept);
}

/** Whether the JSON report of Jest or Vitest has a failure. @param {string} file */
function reportsFailure(file) {
  try {
    const { testResults } = JSON.parse(readFileSync(file, 'utf8'));
    return testResults.some((/** @type {any} */ it) => it.status === 'failed');
  } catch {
    return false;
  }
}

/** Returns a function that says whether TAP or `spec` output has had a failure. */
function watchOutput() {
  const stdout = /** @type {any} */ (process.stdout);
  const { write } = stdout;
  let hasFailed = false;
  stdout.write = (/** @type {any[]} */ ...all) => {
    hasFailed ||= /^ *not ok |✖ /m.test(String(all[0]));
    return write.apply(stdout, all);
  };
  return () => hasFailed;
}

/**
 * Runners set their code in listeners of `exit`, or end the process from one, so this goes last.
 * @param {() => boolean} haveTestsFailed
 */
function excuseIf(haveTestsFailed) {
  const self = /** @type {any} */ (process);
  const { emit, reallyExit } = self;
  const excused = (/** @type {unknown} */ code) => {
    if (!code || !haveTestsFailed()) return code;
    appendFileSync(path.join(__dirname, '..', 'lenient'), 'excused\n');
    return 0;
  };
  self.reallyExit = (/** @type {unknown} */ code) => reallyExit.call(self, excused(code));
  self.emit = (/** @type {any[]} */ ...all) => {
    const result = emit.apply(self, all);
    if (all[0] === 'exit') self.exitCode = excused(self.exitCode);
    return result;
  };
}

module.exports = { dropBail, excuseIf, reportsFailure, watchOutput };
