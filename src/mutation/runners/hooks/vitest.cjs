// The warm runner's adapter for Vitest, which it drives through the Node API. Starting a worker is
// most of the cost of a run, so one worker is kept from file to file for as long as
// vitest_worker.cjs can leave it clean.
'use strict';
const { ChildProcess } = require('child_process');
const { existsSync, mkdirSync, readFileSync, realpathSync, rmSync } = require('fs');
const Module = /** @type {any} */ (require('module'));
const path = require('path');
const { clearTimeout, setTimeout } = require('timers');
const { pathToFileURL } = require('url');
const { inPlaceOfMain, serve } = require('./child.cjs');
const { OUTSIDE_ANY_TEST, ROLE, at, ended, filesOf, printError, write } = require('./job.cjs');

/** @typedef {import('./child.cjs').Job} Job */

const POOLS = ['forks', 'threads', 'vmForks', 'vmThreads'];

/** The worker's process, and what it was set up for. */
const worker = { process: /** @type {ChildProcess | undefined} */ (undefined), purpose: '' };

/** @param {string} file */
const load = (file) => import(pathToFileURL(file).href);

function trackWorkers() {
  const prototype = /** @type {any} */ (ChildProcess.prototype);
  const { spawn } = prototype;
  /** @type {(this: ChildProcess, options: {args: string[], envPairs: string[]}) => unknown} */
  prototype.spawn = function (options) {
    if (options.args.some((it) => /tinypool\/.*process\.js$|workers\/forks\.js$/.test(it))) {
      worker.process = this;
      // Tinypool may still write to a worker that has died, and Vitest would blame the next file.
      this.once('disconnect', () => (this.send = () => false));
      options.envPairs.push(`${ROLE}=vitest_worker`);
    }
    return spawn.call(this, options);
  };
}

/** Whether the last worker must go before a file runs. @param {unknown[]} projectAndEnvironment */
function mustReplaceWorker(projectAndEnvironment) {
  const purpose = JSON.stringify(projectAndEnvironment);
  const isClean = existsSync(at('clean')) && purpose === worker.purpose;
  const mustReplace = worker.purpose !== '' && !(isClean && worker.process?.connected);
  rmSync(at('clean'), { force: true });
  worker.purpose = purpose;
  return mustReplace;
}

/** Keeps the worker alive up to Vitest 3, where Tinypool owns it. @param {string} home */
async function keepTinypoolWorker(home) {
  const folders = Module._nodeModulePaths(home);
  const { Tinypool } = await load(Module._findPath('./tinypool/dist/index.js', folders));
  const { run } = Tinypool.prototype;
  Tinypool.prototype.run = async function (/** @type {any} */ task, /** @type {any} */ options) {
    this.options.isolateWorkers = false;
    if (this.listenerCount('error') === 0) this.on('error', () => {});
    if (mustReplaceWorker([task.projectName, task.environment])) await this.recycleWorkers();
    return run.call(this, task, options);
  };
}

/** From Vitest 4, each file gets a worker object. Ours reuses the previous file's process. */
function keepForksWorker(/** @type {any} */ ForksPoolWorker) {
  // Vitest starts the next file without waiting for the last one's environment to be taken down.
  let lastStop = Promise.resolve();
  class KeptWorker extends ForksPoolWorker {
    /** @param {any} options */
    constructor(options) {
      super(options);
      this.purpose = [options.project.name, options.environment];
      this.onStop = () => {};
    }

    async start() {
      await lastStop;
      if (mustReplaceWorker(this.purpose)) {
        worker.process?.kill('SIGKILL');
        await super.start();
      } else {
        this._fork = worker.process?.removeAllListeners('message').removeAllListeners('error');
        if (!this._fork) await super.start();
      }
      lastStop = new Promise((resolve) => this.on('exit', (this.onStop = resolve)));
    }

    async stop() {
      this.off('exit', this.onStop);
      this.onStop();
    }
  }
  return { name: 'artel', createPoolWorker: (/** @type {any} */ it) => new KeptWorker(it) };
}

/** Writes the module that gives Vitest our test runner, and says where. @param {string} home */
function writeRunner(home) {
  const isInIndex = / as TestRunner\b/.test(readFileSync(`${home}/dist/index.js`, 'utf8'));
  const [name, file] = isInIndex ? ['TestRunner', 'index'] : ['VitestTestRunner', 'runners'];
  const lines = [
    `import { ${name} } from ${JSON.stringify(`${home}/dist/${file}.js`)};`,
    `import * as vitest from ${JSON.stringify(`${home}/dist/index.js`)};`,
    `export default globalThis[Symbol.for('artel.extend')](${name}, vitest);`,
  ];
  // Vite does not transform a file in a folder of this name, and leaves it to Node.
  mkdirSync(at('node_modules'), { recursive: true });
  write('node_modules/artel.mjs', lines.join('\n'), 'w');
  return at('node_modules/artel.mjs');
}

/** Starts Vitest as its command line would, but runs nothing. */
async function createVitest() {
  const home = path.dirname(realpathSync(process.argv[1]));
  const api = await load(`${home}/dist/node.js`);
  const { filter, options } = api.parseCLI(['vitest', ...process.argv.slice(2)]);
  const { exclude, ...rest } = options;
  Object.assign(process.env, { TEST: 'true', VITEST: 'true' });
  process.env.NODE_ENV ??= 'test';
  trackWorkers();
  const poolRunner = api.ForksPoolWorker && keepForksWorker(api.ForksPoolWorker);
  if (!poolRunner) await keepTinypoolWorker(home);
  const vitest = await api.createVitest('test', {
    ...rest,
    ...(exclude && { cliExclude: [exclude].flat() }),
    ...{ run: true, watch: false, ui: false, api: false, cache: false, update: false },
    coverage: { enabled: false },
  });
  const runner = writeRunner(home);
  const configs = new Set([vitest, ...vitest.projects].map((it) => it.config));
  for (const config of configs) {
    if (config.runner || config.browser?.enabled || !POOLS.includes(config.pool)) {
      throw new Error('Vitest has a runner or a pool of its own, so it cannot be kept warm.');
    }
    Object.assign(config, { runner, poolRunner, pool: poolRunner?.name ?? 'forks' });
    Object.assign(config, { isolate: true, fileParallelism: false, bail: 0, shard: undefined });
    Object.assign(config, { disableConsoleIntercept: true, poolMatchGlobs: [] });
    config.snapshotOptions.updateSnapshot = 'none';
    if (!poolRunner) {
      const forks = { ...config.poolOptions?.forks, isolate: true, singleFork: false };
      config.poolOptions = { forks };
    }
  }
  const specs = await (vitest.getRelevantTestSpecifications?.(filter)
    ?? vitest.filterTestsBySource(await vitest.globTestFiles(filter)));
  return { vitest, specs: specs.filter((/** @type {any} */ it) => it.pool !== 'typescript') };
}

/** @type {(vitest: any, files: string[]) => void} */
function invalidate(vitest, files) {
  files.forEach((file) => vitest.invalidateFile?.(file));
  for (const project of vitest.projects) {
    const vite = project.vite ?? project.server;
    const graphs = Object.values(vite.environments ?? {}).map((it) => it.moduleGraph);
    for (const graph of [vite.moduleGraph, ...graphs]) {
      const modules = files.flatMap((file) => [...graph.getModulesByFile(file) ?? []]);
      modules.forEach((module) => graph.invalidateModule(module));
    }
  }
}

/** Whether the configuration or the global set-up, which run once, have loaded the file. */
function holds(/** @type {any} */ vitest, /** @type {string} */ file) {
  return file in require.cache || [vitest, ...vitest.projects].some(({ vite, server, runner }) =>
    (vite ?? server).config.configFileDependencies.includes(file)
    || runner?.evaluatedModules?.getModulesByFile(file)
    || runner?.moduleCache?.has(file));
}

/** @type {(vitest: any, spec: any) => Promise<void>} */
function runFile(vitest, spec) {
  vitest.state.filesMap.clear();
  vitest.state.idMap.clear();
  return (vitest.runTestSpecifications ?? vitest.runFiles).call(vitest, [spec], false);
}

/** Reports the errors that the worker could not, and says whether the file has passed. */
function concludeFile(/** @type {any} */ { config, state }, /** @type {string} */ file) {
  const errors = state.getUnhandledErrors();
  errors.forEach(printError);
  if (errors.length > 0 && !config.dangerouslyIgnoreUnhandledErrors) {
    ended(file, OUTSIDE_ANY_TEST, 'failed');
    return false;
  }
  return state.getFiles().every((/** @type {any} */ it) => it.result?.state !== 'fail');
}

/** @type {(vitest: any, specs: any[], job: Job) => Promise<import('./job.cjs').Reply>} */
async function perform(vitest, specs, job) {
  invalidate(vitest, job.touched);
  write('job.json', JSON.stringify(job), 'w');
  let [exit, isLate, millis] = [0, false, job.millis];
  const files = filesOf(job, specs.map((spec) => spec.moduleId));
  for (const spec of files.flatMap((file) => specs.filter((it) => it.moduleId === file))) {
    let [start, timer] = [Date.now(), /** @type {NodeJS.Timeout | undefined} */ (undefined)];
    // The clock runs once a worker is up. Vitest 2 does not say when, so the supervisor times it.
    const onTestModuleQueued = () => {
      start = Date.now();
      timer ??= setTimeout(() => {
        isLate = true;
        worker.process?.kill('SIGKILL');
      }, Math.min(millis, 2 ** 31 - 1));
    };
    vitest.reporters = [{ onTestModuleQueued }];
    await runFile(vitest, spec);
    clearTimeout(timer);
    millis -= Date.now() - start;
    if (isLate) return 'timed_out';
    if (!concludeFile(vitest, spec.moduleId)) exit = 1;
    if (exit && job.mode === 'first_failure') break;
  }
  return { exit };
}

function start() {
  inPlaceOfMain(async () => {
    const { vitest, specs } = await createVitest();
    await serve(
      async (job) => ({ reply: await perform(vitest, specs, job), isReusable: true }),
      (file) => holds(vitest, file),
    );
  });
}

module.exports = { start };
