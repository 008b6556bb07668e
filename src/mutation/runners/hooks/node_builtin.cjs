// The warm runner's adapter for node:test. Node runs each file in its own process, under one root
// test. We run one file at a time in the same process, and reset the root in between. If that may
// be unsafe, we let the process end.
'use strict';
const { createHook } = require('async_hooks');
const Module = /** @type {any} */ (require('module'));
const path = require('path');
const { setImmediate } = require('timers');
const { holdsProjectState, inPlaceOfMain, serve } = require('./child.cjs');
const { Snapshot } = require('./globals.cjs');
const { began, ended, printError, unloadable } = require('./job.cjs');
const { Rewinder, loadMain } = require('./modules.cjs');
const { Subtests } = require('./subtests.cjs');

/**
 * @typedef {import('./supervisor.cjs').Command} Command
 * @typedef {import('./child.cjs').Job} Job
 */

/** Set if names must be escaped as in TAP, from which the cold run reads them. */
const IS_TAP = 'ARTEL_WARM_TAP';
/** @type {Record<string, string>} */
const TAP_ESCAPES = { '\\': '\\\\', '#': '\\#', '\n': '\\\\n', '\r': '\\\\r', '\t': '\\\\t' };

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

/** Has Node make the root test, which it does not export, and gives it. @returns {any} */
function createRoot() {
  /** @type {object | undefined} */
  let root;
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === 'Test') root ??= resource;
    },
  }).enable();
  require('node:test').beforeEach(() => {});
  hook.disable();
  return root;
}

/** Resets the root test. Returns false if that is not possible here. @param {any} root */
function renew(root) {
  const { entryFile, harness, loc, startTime } = root;
  // Either flag holds tests back until their file has loaded.
  if ('allowTestsToRun' in harness) {
    Object.assign(harness, { allowTestsToRun: false, bootstrapComplete: false });
  } else if ('buildPromise' in harness) {
    Object.assign(harness, { buildSuites: [], isWaitingForBuildPhase: false });
    harness.buildPromise = new Promise((resolve) => {
      harness.waitForBuildPhase = () => Promise.all(harness.buildSuites).then(resolve);
    });
  } else {
    return false;
  }
  const fresh = new root.constructor({ name: root.name, entryFile, harness });
  Object.keys(root).forEach((key) => delete root[key]);
  Object.assign(root, Object.fromEntries(Object.entries(fresh)), { harness, loc, root, startTime });
  return !harness.snapshotManager;
}

/** @param {{name: string}} test */
const nameOf = ({ name }) =>
  (process.env[IS_TAP] ? name.replace(/[\\#\n\r\t]/g, (it) => TAP_ESCAPES[it]) : name);
/** A test and those around it, from the outside in. @type {(test: any) => any[]} */
const lineOf = (test) => (test.parent ? [...lineOf(test.parent), test] : []);

/** One file of a job. */
class Run {
  started = new Set();
  hasFailed = false;
  isConcluded = false;

  /** @param {Job} job @param {Subtests} subtests */
  constructor(job, subtests) {
    this.job = job;
    this.subtests = subtests;
    this.isSelected = subtests.selector(job, job.file);
  }

  /** Reports a test that is about to run, or turns it into a skipped one. @param {any} test */
  begin(test) {
    const { file, mode } = this.job;
    const line = lineOf(test);
    const outer = nameOf(line.find((it) => it.reportedType !== 'suite'));
    if (!this.isSelected(outer) || (this.hasFailed && mode === 'first_failure')) {
      Object.assign(test, { fn() {}, skipped: true, expectedAssertions: undefined, plan: null });
      return;
    }
    for (const it of line) {
      this.started.add(it);
      this.subtests.note(file, nameOf(it), outer);
    }
    began(file, nameOf(test));
  }

  /** @param {any} test */
  end(test) {
    const status = test.skipped || test.isTodo ? 'skipped' : test.passed ? 'passed' : 'failed';
    if (status === 'failed') printError(test.error?.cause ?? test.error);
    if (status === 'failed' || this.started.has(test)) ended(this.job.file, nameOf(test), status);
    this.hasFailed ||= status === 'failed';
  }

  /** Node counts the file itself as a test when it has none, or when it fails outside them. */
  conclude(/** @type {boolean} */ isRed) {
    const { file } = this.job;
    // Node also passes a file whose process exits with 0 in the middle of a test.
    const unfinished = isRed || this.isConcluded ? [] : [...this.started];
    unfinished.filter((it) => !it.finished).forEach((it) => ended(file, nameOf(it), 'skipped'));
    const isOwnTest = isRed ? !this.hasFailed : this.started.size === 0;
    if (isOwnTest && !this.isConcluded) ended(file, file, isRed ? 'failed' : 'passed');
    this.isConcluded = true;
    this.subtests.save();
  }

  /** In a plain script, a failed assertion is the file's test failing. @param {any} error */
  failToLoad(error) {
    printError(error);
    process.exitCode = 1;
    this.isConcluded = this.started.size === 0 && error?.name !== 'AssertionError';
    if (this.isConcluded) unloadable(this.job.file);
  }
}

/** Tells the current run of each test. @type {(root: any, current: () => Run) => void} */
function listen(root, current) {
  const prototype = Object.getPrototypeOf(root);
  const { addReadySubtest, run } = prototype;
  prototype.run = function (/** @type {unknown[]} */ ...args) {
    if (this.parent && !this.hookType) current().begin(this);
    return run.apply(this, args);
  };
  // A test's parent is told as soon as the result is final, before the next test starts.
  prototype.addReadySubtest = function (/** @type {any} */ test) {
    current().end(test);
    return addReadySubtest.call(this, test);
  };
}

/** Gives the exit code, unless only the end of the process can settle it. */
async function perform(/** @type {any} */ root, /** @type {Run} */ run) {
  const countListeners = () => process.listenerCount('exit') + process.listenerCount('beforeExit');
  const listeners = countListeners();
  root.reporter.on('test:fail', (/** @type {any} */ { details, nesting, todo }) => {
    if (nesting > 0 || todo || run.hasFailed) return;
    printError(details.error?.cause ?? details.error);
    process.exitCode = 1;
  });
  process.argv[1] = run.job.file;
  loadMain(run.job.file).catch((error) => run.failToLoad(error));
  // Leave this event through the event loop, or Node would not emit it again.
  await new Promise((resolve) => process.once('beforeExit', () => setImmediate(resolve)));
  root.diagnostics.forEach(printError);
  const isFinished = root.subtests.length > 0
    ? root.subtests.every((/** @type {any} */ test) => test.finished)
    : root.hooks.after.length === 0;
  if (!isFinished || countListeners() > listeners) {
    root.harness.teardown();
    return new Promise(() => {});
  }
  const isRed = run.hasFailed || Boolean(process.exitCode);
  run.conclude(isRed);
  return Number(isRed);
}

function start() {
  const root = createRoot();
  process.off('beforeExit', root.harness.teardown);
  inPlaceOfMain(() => {
    const subtests = new Subtests();
    /** @type {Run} */
    let run;
    listen(root, () => run);
    process.on('exit', (code) => {
      if (run?.hasFailed) process.exitCode ||= 1;
      run?.conclude(Boolean(code || process.exitCode));
    });
    const isPlain = !holdsProjectState() && !/module-mocks/.test(process.execArgv.join(' '));
    const rewinder = new Rewinder();
    const snapshot = new Snapshot();
    return serve(async (job) => {
      rewinder.mark(snapshot);
      const exit = await perform(root, (run = new Run(job, subtests)));
      require('node:test').mock.reset();
      return { reply: { exit }, isReusable: isPlain && (await rewinder.rewind()) && renew(root) };
    });
  });
}

module.exports = { findFiles, start };
