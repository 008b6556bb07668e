// The warm runner's adapter for tape, whether it runs as the `tape` command or in a plain script.
// Each job loads tape and the test files afresh, and ends as a process would, when the event loop
// has nothing left to do.
'use strict';
const { realpathSync } = require('fs');
const Module = /** @type {any} */ (require('module'));
const path = require('path');
const { setImmediate } = require('timers');
const { pathToFileURL } = require('url');
const { holdsProjectState, inPlaceOfMain, serve } = require('./child.cjs');
const { Snapshot } = require('./globals.cjs');
const { OUTSIDE_ANY_TEST, began, ended, filesOf, printError, unloadable } = require('./job.cjs');
const { Rewinder, needsImport, whenLoaded } = require('./modules.cjs');
const { Subtests } = require('./subtests.cjs');

/**
 * @typedef {import('./child.cjs').Job} Job
 * @typedef {{file: string, outer: string}} Origin Where a test is, and its outermost test.
 * @typedef {{preloads: string[], files: string[], tape?: string}} Program
 */

const subtests = new Subtests();
/** @type {Run | undefined} */
let current;

/** One job. As in tape's output, an assertion belongs to the last name or comment before it. */
class Run {
  /** @type {(Origin & {name: string, status?: import('./job.cjs').Status}) | undefined} */
  open;
  /** The file that is loading, or whose test is running. */
  file = '';
  hasBegun = false;
  hasFailed = false;
  isOver = false;
  stop = () => {};

  /** @param {Job} job */
  constructor(job) {
    this.job = job;
  }

  close() {
    if (this.open) ended(this.open.file, this.open.name, this.open.status ?? 'passed');
    this.open = undefined;
  }

  /** @type {(origin: Origin, name: string) => void} */
  begin(origin, name) {
    if (this.isOver) return;
    this.close();
    [this.open, this.file, this.hasBegun] = [{ ...origin, name }, origin.file, true];
    subtests.note(origin.file, name, origin.outer);
    began(origin.file, name);
  }

  /** @param {unknown} error */
  fail(error) {
    if (this.isOver) return;
    printError(error);
    this.hasFailed = true;
    if (this.open) this.open.status = 'failed';
    else if (this.hasBegun) ended(this.file, OUTSIDE_ANY_TEST, 'failed');
    else unloadable(this.file);
    if (this.job.mode === 'first_failure') this.end();
  }

  end() {
    this.close();
    this.isOver = true;
    this.stop();
  }

  /** @type {(test: any, origin: Origin) => void} */
  watch(test, origin) {
    test.on('test', (/** @type {any} */ subtest) => this.watch(subtest, origin));
    test.once('prerun', () => {
      if (this.isOver) test._skip = true;
      else if (!test._skip) this.begin(origin, `${test._todo ? 'TODO ' : ''}${test.name}`);
    });
    test.on('result', (/** @type {any} */ result) => {
      if (typeof result === 'string') {
        this.begin(origin, result);
      } else if (!result.ok && !result.skip && !result.todo) {
        const errors = [result.error, result.actual].filter((it) => it instanceof Error);
        errors.forEach(printError);
        this.fail(`not ok ${result.name}`);
      } else if (this.open && this.open.status !== 'failed' && this.open.status !== 'passed') {
        this.open.status = result.skip || result.todo ? 'skipped' : 'passed';
      }
    });
  }
}

/** Follows the outermost tests that the job asks for, and skips the others. */
function listen(/** @type {any} */ { exports: { prototype } }) {
  const { push } = prototype;
  prototype.push = function (/** @type {any} */ test) {
    const { file, job } = /** @type {Run} */ (current);
    if (subtests.selector(job, file)(test.name)) current?.watch(test, { file, outer: test.name });
    else test._skip = true;
    // We report for ourselves, and tape writes its output a character at a time.
    this._stream.queue = () => {};
    return push.call(this, test);
  };
}

/** @type {(run: Run, program: Program) => Promise<void>} */
async function load(run, { preloads, files, tape }) {
  const selected = filesOf(run.job, files).filter((file) => files.includes(file));
  run.file = selected[0];
  preloads.forEach((file) => require(file));
  const harness = tape ? require(tape) : {};
  harness.wait?.();
  for (const file of selected) {
    run.file = file;
    if (needsImport(file)) await import(pathToFileURL(file).href);
    else Module._load(file, null, !tape);
  }
  harness.run?.();
}

/** Gives the exit code. @type {(job: Job, program: Program) => Promise<number>} */
async function perform(job, program) {
  const run = (current = new Run(job));
  const others = process.listeners('exit');
  const crash = (/** @type {unknown} */ error) => {
    run.fail(error);
    run.end();
  };
  await new Promise((resolve) => {
    run.stop = () => setImmediate(resolve);
    process.once('beforeExit', run.stop).on('uncaughtException', (error) => {
      if (process.listenerCount('uncaughtException') === 1) crash(error);
    });
    load(run, program).catch(crash);
  });
  // On exit, tape fails the tests that never ended, and then sets the exit code.
  const added = process.listeners('exit').filter((listener) => !others.includes(listener));
  process.exit = /** @type {any} */ ((/** @type {number} */ code) => (run.hasFailed ||= !!code));
  try {
    if (!run.isOver) added.forEach((listener) => listener(0));
  } catch (error) {
    run.fail(error);
  }
  run.end();
  subtests.save();
  return run.hasFailed || process.exitCode ? 1 : 0;
}

/** Runs the `tape` command only to see which files it would load. @returns {Promise<Program>} */
async function findFiles(/** @type {string} */ command) {
  const { _load: original } = Module;
  /** @type {string[]} */
  const files = [];
  /** @type {(name: string, parent: any, isMain: boolean) => unknown} */
  Module._load = (name, parent, isMain) => {
    if (parent?.filename !== command) return original(name, parent, isMain);
    if (name === 'has-dynamic-import') return async () => false;
    if (name === '../') return { wait() {}, run() {} };
    return path.isAbsolute(name) ? files.push(require.resolve(name)) : original(name, parent);
  };
  Module._load(command, null, true);
  await new Promise((resolve) => setImmediate(resolve));
  Module._load = original;
  const options = process.argv.filter((it) => /^(-r|--require)(=|$)/.test(it));
  const preloads = files.splice(0, options.length);
  return { preloads, files, tape: path.join(command, '../../index.js') };
}

function start() {
  inPlaceOfMain(async () => {
    const main = realpathSync(require.resolve(process.argv[1]));
    const isCommand = main.endsWith('/bin/tape');
    const program = isCommand ? await findFiles(main) : { preloads: [], files: [main] };
    const isReusable = !holdsProjectState();
    whenLoaded(/\/tape\/lib\/results\.js$/, listen);
    const rewinder = new Rewinder();
    const snapshot = new Snapshot();
    await serve(async (job) => {
      if (job.mode === 'list') return { reply: 'declined', isReusable: true };
      rewinder.mark(snapshot);
      const exit = await perform(job, program);
      return { reply: { exit }, isReusable: isReusable && (await rewinder.rewind()) };
    });
  });
}

module.exports = { start };
