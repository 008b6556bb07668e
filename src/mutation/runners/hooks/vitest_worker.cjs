// Runs in Vitest's worker: picks the job's tests, reports them, and cleans up after each file.
'use strict';
const { hasGrown } = require('./child.cjs');
const { Snapshot } = require('./globals.cjs');
const job = require('./job.cjs');
const { Rewinder } = require('./modules.cjs');

/** The modules that exist once in a worker, however a test imports them. */
const OF_VITEST = /\/node_modules\/((vitest|@vitest|vite-node|chai|tinyspy)\/|artel\.mjs$)/;

const global = /** @type {any} */ (globalThis);
/** @type {Rewinder | undefined} */
let sharedRewinder;

/** A task and all that are inside it. @type {(task: any) => any[]} */
const tasksIn = (task) => [task, ...(task.tasks ?? []).flatMap(tasksIn)];
/** @param {any} task */
const testsIn = (task) => tasksIn(task).filter((it) => !it.tasks);
/** @param {any} task */
const hasFailed = (task) => task.result?.state === 'fail';

/** @param {any} test */
function nameOf(test) {
  const titles = [];
  for (let task = test; task && task !== test.file; task = task.suite) titles.unshift(task.name);
  return `${test.file.filepath} > ${titles.join(' ').trim()}`;
}

/** Skips the tests that are not wanted, and the hooks of suites that are left with none. */
function keepOnly(/** @type {any} */ task, /** @type {(test: any) => boolean} */ isWanted) {
  task.tasks?.forEach((/** @type {any} */ it) => keepOnly(it, isWanted));
  const isKept = task.tasks
    ? !task.tasks.length || task.tasks.some((/** @type {any} */ it) => it.mode === 'run')
    : isWanted(task);
  if (!isKept) task.mode = 'skip';
}

/** Records what tests can change, Vitest's own matchers included. @param {any} vitest */
function takeSnapshot({ chai, expect, vi }) {
  const snapshot = new Snapshot(['Timeout', 'Immediate', 'MessagePort']);
  const matchers = global[Symbol.for('$$jest-matchers-object')];
  const objects = [matchers?.matchers, matchers?.customEqualityTesters, expect, vi, chai.Assertion];
  [...objects, chai.config, chai.assert].forEach((object) => snapshot.watch(object, 0));
  return snapshot;
}

/** Adds our part to Vitest's test runner, of which it makes one for each file. */
function extend(/** @type {new (config: any) => any} */ Runner, /** @type {any} */ vitest) {
  const rewinder = (sharedRewinder ??= new Rewinder(OF_VITEST));
  let hasSerializer = false;
  return class extends Runner {
    /** @type {import('./job.cjs').Job} */
    #job = job.read('job.json');
    /** The selected tests that have not been reported yet. */
    #pending = new Set();
    #isStopping = false;

    async onBeforeCollect(/** @type {string[]} */ paths) {
      rewinder.mark(takeSnapshot(vitest));
      job.forgetReach();
      // A snapshot serializer cannot be removed, so a worker that has gained one is not reused.
      const { addSnapshotSerializer } = vitest.expect;
      vitest.expect.addSnapshotSerializer = (/** @type {unknown} */ serializer) => {
        hasSerializer = true;
        addSnapshotSerializer(serializer);
      };
      await super.onBeforeCollect?.(paths);
    }

    async onBeforeRunFiles(/** @type {any[]} */ files) {
      for (const file of files) {
        const isSelected = job.selector(this.#job, file.filepath);
        const selected = testsIn(file).filter((test) => isSelected(nameOf(test)));
        this.#pending = new Set(selected);
        if (this.#job.mode === 'list') {
          selected.forEach((test) => this.#report(test, test.mode === 'run' ? 'passed' : 'skipped'));
        }
        keepOnly(file, (test) => this.#pending.has(test));
      }
      await super.onBeforeRunFiles?.(files);
    }

    async onBeforeRunSuite(/** @type {any} */ suite) {
      if (this.#isStopping) keepOnly(suite, () => false);
      await super.onBeforeRunSuite(suite);
    }

    async onBeforeRunTask(/** @type {any} */ test) {
      if (this.#isStopping) test.mode = 'skip';
      await super.onBeforeRunTask(test);
      if (test.mode === 'run') job.began(test.file.filepath, nameOf(test));
      // Vitest calls no hook after a test that skips itself.
      const { skip } = test.context;
      test.context.skip = (/** @type {unknown[]} */ ...args) => {
        if (args[0] !== false) this.#report(test, 'skipped');
        return skip(...args);
      };
    }

    async onAfterRunTask(/** @type {any} */ test) {
      await super.onAfterRunTask(test);
      this.#report(test, hasFailed(test) ? 'failed' : 'passed');
    }

    async onAfterRunFiles(/** @type {any[]} */ files) {
      await super.onAfterRunFiles?.(files);
      files.forEach((file) => this.#conclude(file));
      const { vi } = vitest;
      vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs();
      // Vitest 4 would keep the code of each module, though it evaluates it again.
      global.__vitest_worker__.evaluatedModules?.clear();
      if ((await rewinder.rewind()) && !hasSerializer && !hasGrown()) job.write('clean', '');
    }

    /** @param {any} test @param {import('./job.cjs').Status} status */
    #report(test, status) {
      if (this.#pending.delete(test)) job.ended(test.file.filepath, nameOf(test), status);
      this.#isStopping ||= status === 'failed' && this.#job.mode === 'first_failure';
    }

    /** @param {any} file */
    #conclude(file) {
      for (const test of this.#isStopping ? [] : this.#pending) {
        this.#report(test, hasFailed(test) ? 'failed' : 'skipped');
      }
      tasksIn(file).flatMap((task) => task.result?.errors ?? []).forEach(job.printError);
      const tests = testsIn(file);
      if (!hasFailed(file) || tests.some(hasFailed)) return;
      if (tests.length === 0) job.unloadable(file.filepath);
      else job.ended(file.filepath, `${file.filepath} > (its set-up)`, 'failed');
    }
  };
}

function start() {
  Object.defineProperty(globalThis, Symbol.for('artel.extend'), { value: extend });
  // After each file, Vitest 4 stops listening to its parent. Its first listener must stay.
  const emitter = /** @type {any} */ (process);
  const { removeAllListeners } = emitter;
  emitter.removeAllListeners = (/** @type {string[]} */ ...names) => {
    if (names[0] !== 'message') return removeAllListeners.apply(process, names);
    for (const listener of emitter.listeners('message').slice(1)) process.off('message', listener);
    return process;
  };
}

module.exports = { start };
