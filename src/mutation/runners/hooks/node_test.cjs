// node:test, kept warm. Its state cannot be reset, so each file gets a process of its own as usual,
// but one that has been started beforehand and runs only the tests that the job asks for.
'use strict';
const { createHook } = require('async_hooks');
const Module = /** @type {any} */ (require('module'));
const path = require('path');
const { greet, receive, send } = require('./child.cjs');
const { began, ended, printError, unloadable } = require('./job.cjs');
const { Subtests } = require('./subtests.cjs');

/** @typedef {import('./supervisor.cjs').Command} Command */

/** Set if names must be escaped as in TAP, from which the cold run reads them. */
const IS_TAP = 'ARTEL_WARM_TAP';

/**
 * Learns which files the command runs, and how, by letting it start `true` in place of each.
 * @type {(command: Command, supervise: (command: Command) => void) => void}
 */
function findFiles(command, supervise) {
  const options = process.execArgv.join(' ');
  const isTap = options.includes('--test-reporter')
    ? /--test-reporter[= ]tap/.test(options)
    : parseInt(process.versions.node) < 23;
  const env = { ...command.env, [IS_TAP]: isTap ? '1' : '' };
  if (!process.execArgv.includes('--test')) {
    const files = [require.resolve(process.argv[1])];
    Module.runMain = () => supervise({ ...command, env, files });
    return;
  }
  const prototype = /** @type {any} */ (require('child_process').ChildProcess.prototype);
  const [{ spawn }, { exit }] = [prototype, process];
  /** @type {string[]} */
  const files = [];
  let { args } = command;
  prototype.spawn = function (/** @type {{args: string[]}} */ options) {
    args = options.args.slice(1);
    files.push(path.resolve(args[args.length - 1]));
    return spawn.call(this, { ...options, file: 'true', args: ['true'] });
  };
  process.exit = /** @type {any} */ (() => {});
  process.once('beforeExit', () => {
    [prototype.spawn, process.exit] = [spawn, exit];
    if (files.length > 0) supervise({ ...command, args, env, files });
  });
}

/** Calls back with the prototype of Node's tests, which it does not export. */
function whenTestsExist(/** @type {(prototype: any) => void} */ callback) {
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== 'Test') return;
      hook.disable();
      callback(Object.getPrototypeOf(resource));
    },
  }).enable();
}

/** Picks the job's tests and reports them. @param {import('./child.cjs').Job} job */
function listen(job) {
  const { file } = job;
  const subtests = new Subtests();
  const isSelected = subtests.selector(job, file);
  /** @type {Record<string, string>} */
  const escapes = { '\\': '\\\\', '#': '\\#', '\n': '\\\\n', '\t': '\\\\t', '\r': '\\\\r' };
  const pattern = process.env[IS_TAP] ? /[\\#\n\t\r]/g : /$^/;
  /** @type {(test: {name: string}) => string} */
  const nameOf = (test) => test.name.replace(pattern, (it) => escapes[it]);
  const isSuite = (/** @type {any} */ test) => test.reportedType === 'suite';
  /** @type {(test: any) => any[]} */
  const lineOf = (test) => (test.parent ? [...lineOf(test.parent), test] : []);
  const started = new Set();
  let hasFailed = false;

  whenTestsExist((prototype) => {
    const { addReadySubtest, run } = prototype;
    prototype.run = function (/** @type {unknown[]} */ ...args) {
      if (!this.parent || this.hookType) return run.apply(this, args);
      const line = lineOf(this);
      const outer = nameOf(line.find((test) => !isSuite(test)));
      if (isSelected(outer) && !(hasFailed && job.mode === 'first_failure')) {
        line.forEach((test) => started.add(test) && subtests.note(file, nameOf(test), outer));
        began(file, nameOf(this));
      } else {
        Object.assign(this, { fn() {}, skipped: true, plan: null });
      }
      return run.apply(this, args);
    };
    // A test's parent is told as soon as the result is final, before the next test starts.
    prototype.addReadySubtest = function (/** @type {any} */ test) {
      const status = test.skipped || test.isTodo ? 'skipped' : test.passed ? 'passed' : 'failed';
      if (status === 'failed') printError(test.error?.cause ?? test.error);
      if (status === 'failed' || started.has(test)) ended(file, nameOf(test), status);
      hasFailed ||= status === 'failed';
      return addReadySubtest.call(this, test);
    };
  });

  let hasCrashed = false;
  process.on('uncaughtExceptionMonitor', (error) => (hasCrashed = error?.name !== 'AssertionError'));
  process.on('exit', (code) => {
    subtests.save();
    // Node counts the file itself as a test when it has none, or when it fails outside them.
    if (code && hasCrashed && started.size === 0) unloadable(file);
    else if (code ? !hasFailed : started.size === 0) ended(file, file, code ? 'failed' : 'passed');
  });
}

function start() {
  const { runMain } = Module;
  Module.runMain = () => {
    require('node:test');
    const holds = (/** @type {string} */ file) => file in require.cache;
    greet(holds);
    const job = receive();
    if (job.touched.some(holds)) {
      send({ isStale: true });
      receive();
    }
    process.argv[1] = job.file;
    listen(job);
    runMain(job.file);
  };
}

module.exports = { findFiles, start };
