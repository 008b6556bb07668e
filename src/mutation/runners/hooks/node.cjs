// Node loads this as it starts. If the program is a test runner, it makes that report to git artel,
// or hands it to warm.cjs when artel has asked for a warm runner.
'use strict';
const { EventEmitter } = require('events');
const { appendFileSync, existsSync } = require('fs');
const { isMainThread } = require('worker_threads');
const path = require('path');

const INSIDE_A_RUNNER = 'ARTEL_INSIDE_A_RUNNER';
const stem = path.join(__dirname, '..', `${Date.now()}-${process.pid}`);
const started = {
  argv: [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
  cwd: process.cwd(),
  env: { ...process.env },
};
const { stringify } = JSON;
let hasMochaFailed = false;

/** @param {object} event */
function emit(event) {
  appendFileSync(`${stem}.events`, `${stringify(event)}\n`);
}

/** @param {string} runner */
function begin(runner) {
  process.env[INSIDE_A_RUNNER] = '1';
  emit({ runner, ...started });
}

/** @param {string[]} options */
function addOptions(options) {
  const end = process.argv.indexOf('--');
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

/** Mocha's runner is an event emitter in every version, however it is packaged. */
function listenToMocha() {
  const original = EventEmitter.prototype.emit;
  const statuses = new Map([['pass', 'passed'], ['fail', 'failed'], ['pending', 'skipped']]);
  /** @type {unknown} */
  let runner;
  /** @type {(this: EventEmitter, name: string | symbol, ...rest: any[]) => boolean} */
  EventEmitter.prototype.emit = function (name, ...rest) {
    if (name === 'start' && !runner && 'suite' in this) {
      runner = this;
      begin('mocha');
    } else if (this === runner && name === 'test') {
      emit({ began: rest[0].fullTitle() });
    } else if (this === runner && statuses.has(String(name))) {
      hasMochaFailed ||= name === 'fail';
      emit({ test: rest[0].fullTitle(), status: statuses.get(String(name)) });
    }
    return original.call(this, name, ...rest);
  };
  process.on('exit', (code) => {
    if (code && !runner) {
      begin('mocha');
      emit({ unloadable: 'a test file' });
    }
  });
}

/** The runner that this process is, or nothing. */
function findRunner() {
  const program = path.basename(process.argv[1] ?? '').replace(/\.[cm]?js$/, '');
  if (['jest', 'vitest', 'tape', 'tap'].includes(program)) return program;
  if (/^_?mocha$/.test(program) || /mocha.lib.cli.cli/.test(process.argv[1] ?? '')) return 'mocha';
  return process.execArgv.includes('--test') ? 'node_builtin' : '';
}

/** @param {string} runner */
function askForReport(runner) {
  if (runner === 'jest') {
    begin('jest');
    addOptions(['--json', `--outputFile=${stem}.jest.json`]);
  } else if (runner === 'vitest') {
    begin('vitest');
    addOptions(['--reporter=default', '--reporter=json', `--outputFile.json=${stem}.vitest.json`]);
  } else if (runner === 'mocha') {
    listenToMocha();
  } else if (runner) {
    begin('tap');
    process.on('uncaughtExceptionMonitor', () => emit({ unloadable: 'a test file' }));
  }
}

/** @param {string} runner */
function beLenient(runner) {
  const { dropBail, excuseIf, reportsFailure, watchOutput } = require('./lenient.cjs');
  if (runner === 'jest' || runner === 'vitest') {
    dropBail();
    addOptions(['--bail=0']);
    excuseIf(() => reportsFailure(`${stem}.${runner}.json`));
  } else if (runner === 'mocha') {
    dropBail();
    addOptions(['--no-bail']);
    excuseIf(() => hasMochaFailed);
  } else if (runner) {
    excuseIf(watchOutput());
  }
}

const warm = existsSync(path.join(__dirname, '..', 'warm')) ? require('./warm.cjs') : undefined;
warm?.join();
if (isMainThread && !process.env[INSIDE_A_RUNNER]) {
  const runner = findRunner();
  if (!warm?.claim(runner)) askForReport(runner);
  if (existsSync(path.join(__dirname, 'lenient.cjs'))) beLenient(runner);
}
