// The warm runner's adapter for Mocha. Mocha's command line reads the options and finds the files
// as usual. Where it would load them, we serve jobs instead, and give each job a copy of the
// configured Mocha.
'use strict';
const { ChildProcess } = require('child_process');
const { existsSync } = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');
const { holdsProjectState, receive, send, serve } = require('./child.cjs');
const { Snapshot } = require('./globals.cjs');
const { began, ended, filesOf, printError, read, selector, unloadable, write, at } =
  require('./job.cjs');
const { Rewinder, needsImport, whenLoaded } = require('./modules.cjs');

/** @typedef {import('./child.cjs').Job} Job */

/** Compilers are slow to load and hold nothing of a test's, so they are loaded only once. */
const COMPILER = /^(@?babel|@swc|coffee|esbuild|source-map-|sucrase|ts-node|tsconfig-|tsx)/;

/** What the command line set up, to be repeated for each job. */
const setUp = { ui: 'bdd', requireModules: async () => /** @type {any} */ ({}) };

/** @type {(suite: any) => any[]} */
const testsIn = (suite) => [...suite.tests, ...suite.suites.flatMap(testsIn)];
/** @param {any} suite */
const countHooks = (suite) =>
  [suite._beforeAll, suite._beforeEach, suite._afterEach, suite._afterAll].flat().length;

/**
 * Stands in for Mocha's own, which tries one way of loading and then the other. An ES module must
 * come through `import` to be loaded afresh, and all else is quicker through `require`.
 * @param {string} file
 */
async function requireOrImport(file) {
  if (!needsImport(file)) return require(file);
  try {
    const exports = await import(pathToFileURL(file).href);
    return exports.default ?? { ...exports };
  } catch (/** @type {any} */ error) {
    if (error?.code === 'ERR_UNKNOWN_FILE_EXTENSION') return require(file);
    throw error;
  }
}

/** Puts off the modules of `--require` until a job, except for compilers at the list's start. */
function deferRequires(/** @type {any} */ helpers) {
  const { handleRequires } = helpers.exports;
  /** @param {string} name */
  const find = (name) => {
    const isFile = existsSync(name) || existsSync(`${name}.js`);
    return require.resolve(isFile ? path.resolve(name) : name, { paths: [helpers.path] });
  };
  /** @type {(names?: string[], options?: object) => object} */
  helpers.exports.handleRequires = (names = [], options) => {
    const first = names.findIndex((name) => !COMPILER.test(name) || existsSync(name));
    const compilers = first < 0 ? names : names.slice(0, first);
    const rest = names.slice(compilers.length);
    setUp.requireModules = async () => (await handleRequires(rest.map(find), options)) ?? {};
    return handleRequires(compilers.map(find), options);
  };
}

/** @type {(template: any) => Promise<any>} */
async function copyOf(template) {
  const { rootHooks, ...plugins } = await setUp.requireModules();
  const mocha = Object.assign(Object.create(Object.getPrototypeOf(template)), template);
  mocha.options = { ...template.options, ...plugins };
  mocha.suite = Object.assign(template.suite.clone(), { root: true });
  mocha.suite.ctx = new template.constructor.Context();
  mocha.ui(setUp.ui).reporter(function () {});
  if (rootHooks) mocha.rootHooks(rootHooks);
  return mocha;
}

/**
 * Loads files, and gives the one that threw if any. Those that only added tests are noted in
 * `optional`. Other files add root hooks or globals, which any test may need.
 * @type {(mocha: any, files: string[], optional: Set<string>) => Promise<string | undefined>}
 */
async function load(mocha, files, optional) {
  const { suite } = mocha;
  const countShared = () =>
    countHooks(suite) + Object.keys(globalThis).length + Reflect.ownKeys(Object.prototype).length;
  const countTests = () => suite.suites.length + suite.tests.length;
  suite.emit('pre-require', globalThis, null, mocha);
  for (const file of files) {
    const [shared, tests] = [countShared(), countTests()];
    mocha.files = [file];
    try {
      await (mocha.loadFilesAsync ?? mocha.loadFiles).call(mocha);
    } catch (error) {
      printError(error);
      return file;
    }
    if (countShared() === shared && countTests() > tests) optional.add(file);
  }
  mocha.files = [];
}

/** Takes out the tests that the job does not ask for, and puts its files in order. */
function select(/** @type {any} */ root, /** @type {Job} */ job, /** @type {string[]} */ files) {
  if (!job.tests) return;
  const selectors = new Map(files.map((file) => [file, selector(job, file)]));
  const prune = (/** @type {any} */ suite) => {
    const isSelected = (/** @type {any} */ test) => selectors.get(test.file)?.(test.fullTitle());
    suite.tests = suite.tests.filter(isSelected);
    suite.suites.forEach(prune);
  };
  prune(root);
  root.suites.sort((/** @type {any} */ a, /** @type {any} */ b) =>
    files.indexOf(a.file) - files.indexOf(b.file));
}

/** @type {(mocha: any, fallback: string) => void} */
function list({ suite, options: { grep, invert } }, fallback) {
  if (suite.hasOnly?.()) suite.filterOnly();
  for (const test of testsIn(suite)) {
    if (grep && grep.test(test.fullTitle()) === Boolean(invert)) continue;
    ended(test.file ?? fallback, test.fullTitle(), test.isPending() ? 'skipped' : 'passed');
  }
}

/** Gives the number of failures. @type {(mocha: any, fallback: string) => Promise<number>} */
function run(mocha, fallback) {
  /** @type {any} */
  let running;
  /** @type {(status: import('./job.cjs').Status) => (test: any) => void} */
  const end = (status) => (test) => {
    if (test.type === 'test') running = undefined;
    ended(test.file ?? running?.file ?? fallback, test.fullTitle(), status);
  };
  mocha.reporter(function (/** @type {import('events').EventEmitter} */ runner) {
    runner.on('test', (test) => {
      // Mocha emits this event again for each retry.
      if (!test.currentRetry?.()) began(test.file ?? fallback, test.fullTitle());
      running = test;
    });
    runner.on('pass', end('passed')).on('pending', end('skipped')).on('fail', end('failed'));
    runner.on('fail', (_, error) => printError(error));
  });
  return new Promise((resolve) => mocha.run(resolve));
}

/**
 * Gives the exit code.
 * @type {(template: any, job: Job, optional: Set<string>) => Promise<number>}
 */
async function perform(template, job, optional) {
  const all = template.files.map((/** @type {string} */ file) => path.resolve(file));
  const files = filesOf(job, all);
  const mocha = await copyOf(template).catch(printError);
  mocha?.suite.bail(job.mode === 'first_failure');
  const needed = all.filter((/** @type {string} */ it) => files.includes(it) || !optional.has(it));
  const broken = mocha ? await load(mocha, needed, optional) : files[0];
  if (broken) {
    unloadable(broken);
    return 1;
  }
  select(mocha.suite, job, files);
  if (job.mode !== 'list') return Math.min(await run(mocha, files[0]), 1);
  list(mocha, files[0]);
  return 0;
}

/** @param {any} template */
function serveTests(template) {
  const isReusable = !holdsProjectState();
  const optional = new Set(existsSync(at('optional.json')) ? read('optional.json') : []);
  const rewinder = new Rewinder(/\/node_modules\/mocha\//);
  const snapshot = new Snapshot();
  return serve(async (job) => {
    const known = optional.size;
    rewinder.mark(snapshot);
    const exit = await perform(template, job, optional);
    if (optional.size > known) write('optional.json', JSON.stringify([...optional]), 'w');
    return { reply: { exit }, isReusable: isReusable && (await rewinder.rewind()) };
  });
}

/** Given options for Node, Mocha starts itself again. Then that is the command to supervise. */
function followRestart() {
  const prototype = /** @type {any} */ (ChildProcess.prototype);
  const { spawn } = prototype;
  prototype.spawn = function (/** @type {{args: string[]}} */ options) {
    if (options.args.some((it) => /\/mocha\/(lib\/cli\/cli\.js|bin\/_mocha)$/.test(it))) {
      send({ args: options.args.slice(1) });
      receive();
    }
    return spawn.call(this, options);
  };
  return () => (prototype.spawn = spawn);
}

function start() {
  const stopFollowing = followRestart();
  whenLoaded(/\/mocha\/lib\/(nodejs\/)?esm-utils\.c?js$/, ({ exports }) => {
    exports.requireOrImport = requireOrImport;
  });
  whenLoaded(/\/mocha\/lib\/cli\/run-helpers\.c?js$/, (helpers) => {
    const { runMocha } = helpers.exports;
    deferRequires(helpers);
    /** @type {(mocha: any, options: object, ...rest: unknown[]) => unknown} */
    helpers.exports.runMocha = (mocha, options, ...rest) => {
      mocha.parallelMode?.(false);
      return runMocha(mocha, { ...options, parallel: false, watch: false }, ...rest);
    };
  });
  whenLoaded(/\/mocha\/lib\/mocha\.c?js$/, ({ exports: { prototype } }) => {
    const { loadFilesAsync, run, ui } = prototype;
    prototype.ui = function (/** @type {string} */ name) {
      setUp.ui = name;
      return ui.call(this, name);
    };
    prototype[loadFilesAsync ? 'loadFilesAsync' : 'run'] = function () {
      Object.assign(prototype, { loadFilesAsync, run, ui });
      stopFollowing();
      return serveTests(this);
    };
  });
}

module.exports = { start };
