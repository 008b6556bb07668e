// Takes artel's jobs and has a child process do them. The supervisor runs none of the project's
// code, so it can replace a child that hangs, dies, grows or holds stale state.
'use strict';
const { Buffer } = require('buffer');
const { execFileSync, spawn } = require('child_process');
const fs = require('fs');
const { Socket } = require('net');
const { createInterface } = require('readline');
const { clearTimeout, setTimeout } = require('timers');
const { ROLE, absolute, at, filesOf, settings, write } = require('./job.cjs');

/**
 * @typedef {import('./job.cjs').Job} Job
 * @typedef {import('./job.cjs').Reply} Reply
 * @typedef {object} Command How to start a child.
 * @property {string} adapter
 * @property {string[]} args
 * @property {NodeJS.ProcessEnv} env
 * @property {string[]} [files] The test files, if a child takes them one at a time.
 */

/** How much is kept of the start of what a job printed, and of its end. */
const PRINTED_BYTES = 128 * 1024;
/** The most that a new child is allowed, beyond a job's limit, to load compilers and the like. */
const WARM_UP_MILLIS = 4000;
const CONFIGURATION = /(^|\/)(package\.json|[jt]sconfig[^/]*\.json|\.[^/]+|[^/]+\.config\.\w+)$/;

/** @param {number} pid */
function childrenOf(pid) {
  try {
    const list = process.platform === 'linux'
      ? fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
      : execFileSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' });
    return list.split(/\s+/).filter(Boolean).map(Number);
  } catch {
    return [];
  }
}

/** Kills a process and its descendants one by one, since they share our own process group. */
function killTree(/** @type {number} */ pid) {
  const children = childrenOf(pid);
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
  children.forEach(killTree);
}

/**
 * What the compiled form of other modules depends on: whether the file exists, which decides how
 * names resolve, and each `const enum`, which TypeScript copies to where it is used.
 * @param {string} file
 */
function outlineOf(file) {
  if (!fs.existsSync(absolute(file))) return null;
  const source = /\.[cm]?tsx?$/.test(file) ? fs.readFileSync(absolute(file), 'utf8') : '';
  return String(source.match(/\bconst\s+enum\b[^}]*/g));
}

class Child {
  hasWorked = false;
  isLate = false;

  /** @param {Command} command @param {number} printed */
  constructor({ adapter, args, env }, printed) {
    this.process = spawn(process.execPath, args, {
      env: { ...env, [ROLE]: adapter, NODE_V8_COVERAGE: '' },
      stdio: ['ignore', printed, printed, 'pipe'],
    });
    this.channel = /** @type {Socket} */ (this.process.stdio[3]);
    const lines = createInterface({ input: this.channel }).on('error', () => {});
    this.lines = lines[Symbol.asyncIterator]();
    this.exit = new Promise((resolve) => this.process.on('exit', resolve).on('error', resolve));
    this.greeting = this.receive();
  }

  /** The child's next message, or undefined once it has ended. */
  async receive() {
    const { value } = await this.lines.next().catch(() => ({ value: undefined }));
    return value && JSON.parse(value);
  }

  /** Sends a job, and gives the answer. If there is none, the child has ended. @param {Job} job */
  async ask(job) {
    this.channel.write(`${JSON.stringify(job)}\n`);
    const answer = await this.receive();
    this.hasWorked = true;
    if (!answer) await this.exit;
    return answer;
  }

  /** Waits for a message, and kills the child if it is late. */
  async within(/** @type {number} */ millis, /** @type {Promise<any>} */ message) {
    const timer = setTimeout(() => {
      this.isLate = true;
      this.kill();
    }, Math.min(millis, 2 ** 31 - 1));
    return message.finally(() => clearTimeout(timer));
  }

  get isAlive() {
    return this.process.exitCode === null && this.process.signalCode === null;
  }

  async kill() {
    if (this.isAlive && this.process.pid) killTree(this.process.pid);
    await this.exit;
    this.channel.destroy();
  }
}

class Supervisor {
  printed = fs.openSync(at('printed'), 'a+');
  /** @type {string[]} */
  changed = [];
  outlines = new Map(settings.files.map((file) => [file, outlineOf(file)]));

  /** Whether a child runs breakable code as it starts, and so cannot be started ahead of a job. */
  dependsOnBreak = false;
  startMillis = 0;
  /** @type {number | undefined} */
  warmUpMillis;

  /** @param {Command} command */
  constructor(command) {
    this.command = command;
    this.child = new Child(command, this.printed);
  }

  /** Waits until the first child can take jobs, and says whether it got so far. */
  async start() {
    const start = Date.now();
    const { args } = (await this.child.greeting) ?? {};
    if (args) {
      this.command.args = args;
      await this.replaceChild();
    }
    const greeting = await this.child.greeting;
    this.startMillis = Date.now() - start;
    this.dependsOnBreak = greeting?.dependsOnBreak;
    return Boolean(greeting);
  }

  async replaceChild() {
    await this.child.kill();
    this.child = new Child(this.command, this.printed);
  }

  /** Whether a change to the file reaches further than its own module. @param {string} file */
  affectsOthers(file) {
    const outline = outlineOf(file);
    const isSame = this.outlines.get(file) === outline;
    this.outlines.set(file, outline);
    return !isSame || CONFIGURATION.test(file);
  }

  /** @param {Job} job @returns {Promise<Reply>} */
  async perform(job) {
    const touched = [...new Set([...this.changed, ...job.changed])];
    this.changed = job.changed;
    job.touched = touched.map(absolute);
    if (touched.filter((file) => this.affectsOthers(file)).length > 0) await this.child.kill();
    const { files } = this.command;
    if (!files) return this.delegate(job, {});
    // A file that the check did not list may be a new test file, and only the runner can tell.
    const isUnlisted = (/** @type {string} */ file) =>
      !settings.files.includes(file) && !files.includes(absolute(file));
    if (job.mode === 'list' || (!job.tests && job.changed.some(isUnlisted))) return 'declined';
    let exit = 0;
    for (const file of filesOf(job, files).filter((file) => fs.existsSync(file))) {
      const reply = await this.delegate(job, { file });
      if (typeof reply === 'string') return reply;
      exit ||= reply.exit;
      if (exit && job.mode === 'first_failure') break;
    }
    return { exit };
  }

  /**
   * Has the child do a job, or one file of it, and takes the time spent off the job's limit.
   * @param {Job} job @param {{file?: string}} part @returns {Promise<Reply>}
   */
  async delegate(job, part) {
    if (!this.child.isAlive) {
      await this.replaceChild();
      job.touched = [];
    }
    const { child } = this;
    const greeting = await child.within(job.millis + 3 * this.startMillis, child.greeting);
    if (!greeting) return child.isLate ? 'timed_out' : 'declined';
    const start = Date.now();
    // Vitest's child ends a late job itself, which is cheaper than replacing the child.
    const hasGrace = this.command.adapter === 'vitest' || !child.hasWorked;
    const limit = job.millis + (hasGrace ? this.warmUpMillis ?? 0 : 0);
    const answer = await child.within(limit, child.ask({ ...job, ...part }));
    this.warmUpMillis ??= Math.min(this.startMillis + Date.now() - start, WARM_UP_MILLIS);
    job.millis -= Date.now() - start;
    if (answer?.isStale) {
      await child.kill();
      return this.delegate(job, part);
    }
    if (!answer?.isReusable) await (this.dependsOnBreak ? child.kill() : this.replaceChild());
    if (child.isLate) return 'timed_out';
    return answer?.reply ?? { exit: part.file && child.process.exitCode === 0 ? 0 : 1 };
  }

  /** Empties the file that children print to, and gives what it held. */
  takePrinted() {
    const { size } = fs.fstatSync(this.printed);
    const start = Buffer.alloc(Math.min(size, PRINTED_BYTES));
    const end = Buffer.alloc(Math.min(size - start.length, PRINTED_BYTES));
    fs.readSync(this.printed, start, 0, start.length, 0);
    fs.readSync(this.printed, end, 0, end.length, size - end.length);
    fs.ftruncateSync(this.printed);
    return Buffer.concat([start, end]);
  }
}

/** Serves jobs until artel goes away. @param {Command} command */
async function supervise(command) {
  // This is the list of modules that nyc has each new process load, to measure coverage.
  const nyc = Object.keys(require.cache).find((it) => it.endsWith('/node-preload/preload-list.js'));
  if (nyc) require(nyc).length = 0;
  const supervisor = new Supervisor(command);
  /** @param {unknown} message */
  const reply = (message) => write('replies', `${JSON.stringify(message)}\n`);
  if (await supervisor.start()) {
    const fd = fs.openSync(at('jobs'), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    reply({ ready: command.adapter === 'node_builtin' ? 'node:test' : command.adapter });
    for await (const line of createInterface({ input: new Socket({ fd, writable: false }) })) {
      const outcome = await supervisor.perform(JSON.parse(line));
      write('output', supervisor.takePrinted());
      reply(outcome);
    }
  }
  fs.writeSync(2, supervisor.takePrinted());
  await supervisor.child.kill();
  process.exit(1);
}

module.exports = { supervise };
