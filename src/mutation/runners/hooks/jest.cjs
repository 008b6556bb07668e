// The warm runner's adapter for Jest. Jest's command line finds the tests and does the global
// set-up as usual. Where it would run them, we serve jobs instead, and run each job's files in this
// process, each in a new context.
'use strict';
const { serve } = require('./child.cjs');
const { Snapshot } = require('./globals.cjs');
const { began, ended, filesOf, forgetReach, printError, reached, selector, unloadable } =
  require('./job.cjs');
const { whenLoaded } = require('./modules.cjs');

/** @typedef {import('./child.cjs').Job} Job */

/** The job at hand, and the path of the test framework that we stand in for. */
const current = { job: /** @type {Job} */ ({}), framework: '' };

/** @type {(block: any) => any[]} */
const testsIn = (block) => block.children?.flatMap(testsIn) ?? [block];
/** @type {(node: any, mode: string) => boolean} */
const hasMode = (node, mode) => !!node && (node.mode === mode || hasMode(node.parent, mode));
/** @type {(node: any) => string[]} */
const titlesOf = (node) => (node.parent ? [...titlesOf(node.parent), node.name] : []);

/** A listener to jest-circus for one file. @type {(file: string, global: any) => Function} */
function listener(file, global) {
  const { job } = current;
  const nameOf = (/** @type {any} */ test) => `${file} > ${titlesOf(test).join(' ').trim()}`;
  let selected = new Set();
  let isStopping = false;
  /** @type {(state: any) => void} */
  const select = ({ rootDescribeBlock, hasFocusedTests, testNamePattern }) => {
    const [tests, isSelected] = [testsIn(rootDescribeBlock), selector(job, file)];
    selected = new Set(tests.filter((test) => isSelected(nameOf(test))));
    for (const test of job.mode === 'list' ? selected : []) {
      const isLeftOut = (hasFocusedTests && !hasMode(test, 'only'))
        || testNamePattern?.test(titlesOf(test).join(' ')) === false;
      const isSkipped = isLeftOut || hasMode(test, 'skip') || test.mode === 'todo';
      ended(file, nameOf(test), isSkipped ? 'skipped' : 'passed');
      selected.delete(test);
    }
    tests.filter((test) => !selected.has(test)).forEach((test) => (test.mode = 'skip'));
  };
  return (/** @type {any} */ { name, test }, /** @type {any} */ state) => {
    if (name === 'run_start') select(state);
    if (!selected.has(test)) return;
    if (name === 'test_start' && isStopping) {
      test.mode = 'skip';
      selected.delete(test);
    } else if (name === 'test_start' && test.invocations === 1) {
      began(file, nameOf(test));
    } else if (name === 'test_skip' || name === 'test_todo') {
      ended(file, nameOf(test), 'skipped');
    } else if (name === 'test_done' && test.errors.length === 0) {
      ended(file, nameOf(test), 'passed');
    } else if (name === 'test_done' && test.invocations > (global[Symbol.for('RETRY_TIMES')] ?? 0)) {
      ended(file, nameOf(test), 'failed');
      isStopping = job.mode === 'first_failure';
    }
  };
}

/** Jest calls this as its `testRunner`, which is how we get at a file's environment. */
function runFramework(/** @type {any[]} */ ...args) {
  const [, , environment, , file] = args;
  const own = environment.handleTestEvent?.bind(environment);
  const ours = listener(file, environment.global);
  environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
    ours(event, state);
    return own?.(event, state);
  };
  const framework = require(current.framework);
  return (framework.default ?? framework)(...args);
}

/** Reports what went wrong in a file, and says whether it has passed. */
function concludeFile(/** @type {string} */ file, /** @type {any} */ result) {
  result.console?.forEach((/** @type {any} */ entry) => printError(entry.message));
  if (result.failureMessage) printError(result.failureMessage);
  if (result.numFailingTests > 0 || !result.testExecError) return result.numFailingTests === 0;
  if (result.testResults.length === 0) unloadable(file);
  else ended(file, `${file} > (its set-up)`, 'failed');
  return false;
}

/** A copy of a project's context in which we are the test framework. @param {any} context */
function withUs(context) {
  const { globals, testRunner } = context.config;
  if (!/jest-circus/.test(testRunner)) throw new Error('Only jest-circus can be kept warm.');
  current.framework = testRunner;
  const config = {
    ...context.config,
    globals: { ...globals, __artelReached: reached },
    testRunner: require.resolve('./jest.cjs'),
  };
  return { ...context, config };
}

/** @type {(original: any, runTests: Function, found: any[]) => Promise<void>} */
function serveTests(original, runTests, found) {
  const options = { ...original._globalConfig, collectCoverage: false, updateSnapshot: 'none' };
  const runner = new original.constructor({ ...options, verbose: false }, original._context);
  const contexts = new Map(found.map(({ context }) => [context, withUs(context)]));
  const tests = found.map(({ path, context }) => ({ path, context: contexts.get(context) }));
  /** @type {any} */
  let result;
  runner.on('test-file-success', (/** @type {any[]} */ [, it]) => (result = it));
  runner.on('test-file-failure', (/** @type {any[]} */ [, error]) => {
    printError(error);
    result = { testExecError: error, testResults: [], numFailingTests: 0 };
  });
  const snapshot = new Snapshot();
  return serve(async (job) => {
    current.job = job;
    snapshot.trackTimers();
    let exit = 0;
    const files = filesOf(job, tests.map((test) => test.path));
    for (const test of files.flatMap((file) => tests.filter((it) => it.path === file))) {
      forgetReach();
      await runTests.call(runner, [test], { isInterrupted: () => false }, { serial: true });
      if (!concludeFile(test.path, result)) exit = 1;
      if (exit && job.mode === 'first_failure') break;
    }
    return { reply: { exit }, isReusable: await snapshot.restore() };
  });
}

function start() {
  whenLoaded(/\/jest-runner\/build\/index\.js$/, ({ exports: { default: { prototype } } }) => {
    const { runTests } = prototype;
    prototype.runTests = function (/** @type {any[]} */ tests) {
      return serveTests(this, runTests, tests);
    };
  });
}

module.exports = Object.assign(runFramework, { start });
