// The job loop of the child process that supervisor.cjs starts. The child runs the tests, and says
// after each job whether it is clean enough to take another.
'use strict';
const { Buffer } = require('buffer');
const { readSync, writeSync } = require('fs');
const Module = /** @type {any} */ (require('module'));
const { setImmediate } = require('timers');
const { absolute, forgetReach, isOfProject, printError, settings } = require('./job.cjs');
const { parse, stringify } = JSON;
const { exit, memoryUsage } = process;

/**
 * @typedef {import('./job.cjs').Job & {file: string}} Job
 * @typedef {{reply: import('./job.cjs').Reply, isReusable: boolean}} Answer
 */

const CHANNEL = 3;
/** How much a process may grow after its first job before it is replaced. */
const GROWTH = 1.5;
let firstSize = 0;

function hasGrown() {
  const size = memoryUsage.rss();
  firstSize ||= size;
  return size > firstSize * GROWTH;
}

/** @param {object} message */
const send = (message) => writeSync(CHANNEL, `${stringify(message)}\n`);

/** Blocks, so that waiting puts nothing on the event loop that tests could see. @returns {Job} */
function receive() {
  const chunks = [];
  do {
    const chunk = Buffer.allocUnsafe(16 * 1024);
    const length = readSync(CHANNEL, chunk);
    if (length === 0) exit(1);
    chunks.push(chunk.subarray(0, length));
  } while (chunks.at(-1)?.at(-1) !== 0x0a);
  return parse(Buffer.concat(chunks).toString());
}

/** The project's modules that this process has loaded and will not load again. */
const loadedProjectFiles = () => Object.keys(require.cache).filter(isOfProject);

/** The modules that Node was told to import before the program. */
function importOptions() {
  const options = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
  return options.match(/--(import|loader|experimental-loader)[= ].*?(?= -|$)/g) ?? [];
}

const hasImportOptions = () => importOptions().length > 0;

/** Whether such a module is the project's. Which files it imports in turn cannot be seen. */
const hasProjectImports = () =>
  importOptions().some((it) => /[= ]"?(\.|\/|file:)/.test(it) && !it.includes('node_modules'));

/** Whether project code that ran before the first job could carry state from one to the next. */
function holdsProjectState() {
  return hasProjectImports() || loadedProjectFiles().some((file) => !/\.mocharc\./.test(file));
}

/** @param {string} file */
const hasLoaded = (file) => file in require.cache || hasProjectImports();

/** Runs this where Node would run the program: after the modules of `--import`. */
function inPlaceOfMain(/** @type {() => unknown} */ main) {
  const { runMain } = Module;
  Module.runMain = () => {
    if (!hasImportOptions()) return main();
    runMain(require.resolve('./job.cjs'));
    process.once('beforeExit', () => setImmediate(main));
  };
}

/**
 * Does jobs for as long as the supervisor sends them.
 * @param {(job: Job) => Promise<Answer>} perform
 * @param {(file: string) => boolean} holds Whether an old version of the file would be used.
 */
async function serve(perform, holds = hasLoaded) {
  send({ dependsOnBreak: settings.files.map(absolute).some(holds) });
  for (;;) {
    const job = receive();
    if (job.touched.some(holds)) {
      send({ isStale: true });
      continue;
    }
    forgetReach();
    const answer = await perform(job).catch((error) => {
      printError(error);
      return { reply: 'declined', isReusable: false };
    });
    send({ ...answer, isReusable: answer.isReusable && !hasGrown() });
  }
}

module.exports = {
  hasGrown, hasImportOptions, holdsProjectState, inPlaceOfMain, receive, send, serve,
};
