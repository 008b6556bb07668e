// Turns a test runner into a warm one, which stays alive and runs tests on artel's request.
//
// The process that the check started becomes the supervisor. It starts the same command again as
// its child, and there the runner's adapter takes over just before the first test would run.
'use strict';
const { mkdirSync, readFileSync, realpathSync } = require('fs');
const Module = /** @type {any} */ (require('module'));
const path = require('path');
const { isMainThread } = require('worker_threads');
const { ROLE, at, reached } = require('./job.cjs');

/** The major versions of each runner whose insides its adapter knows. */
const VERSIONS = { jest: [28, 30], mocha: [2, 12], tape: [4, 5], vitest: [2, 5] };

/** Defines what markers call, and starts this process's part if it belongs to a warm runner. */
function join() {
  const marker = { value: reached, configurable: true, writable: true };
  Object.defineProperty(globalThis, '__artelReached', marker);
  const role = isMainThread && process.env[ROLE];
  if (role) {
    delete process.env[ROLE];
    require(`./${role}.cjs`).start();
  }
}

/** @param {keyof typeof VERSIONS} runner */
function isKnownVersion(runner) {
  const from = Module.createRequire(realpathSync(process.argv[1]));
  const folders = /** @type {string[]} */ (from.resolve.paths(runner));
  const manifest = Module._findPath(`./${runner}/package.json`, folders);
  const major = parseInt(JSON.parse(readFileSync(manifest, 'utf8')).version);
  return major >= VERSIONS[runner][0] && major <= VERSIONS[runner][1];
}

function isKnownNodeTest() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  return major >= 22 || (major === 20 && minor >= 14);
}

/** The adapter for this process, if there is one. @param {string} runner */
function adapterFor(runner) {
  if (runner === 'node_builtin') return runner;
  if (runner in VERSIONS) {
    const isNoRun = runner === 'vitest' && /^(bench|init|list|typecheck)$/.test(process.argv[2]);
    return !isNoRun && isKnownVersion(/** @type {any} */ (runner)) ? runner : undefined;
  }
  const script = Module._findPath(path.resolve(process.argv[1]), null, true);
  const source = script.includes('/node_modules/') ? '' : readFileSync(script, 'utf8');
  // With node:test's `run`, a script is a runner of its own and not a test file.
  if (/\brun\b[\w\s,]*\}[\w\s=(]*['"]node:test['"]/.test(source)) return undefined;
  const library = /(?:require\(|from )\s*['"](tape|node:test)['"]/.exec(source)?.[1];
  return library === 'node:test' ? 'node_builtin' : library;
}

/**
 * Makes this process the supervisor and says so, unless it cannot be or another already is.
 * @param {string} runner Empty for a plain script.
 */
function claim(runner) {
  let adapter;
  try {
    adapter = Module.register && adapterFor(runner);
    if (!adapter || (adapter === 'node_builtin' && !isKnownNodeTest())) return false;
    mkdirSync(at('claimed'));
  } catch {
    return false;
  }
  process.env.ARTEL_INSIDE_A_RUNNER = '1';
  const { supervise } = require('./supervisor.cjs');
  const args = [...process.execArgv, ...process.argv.slice(1)];
  const command = { adapter, args, env: { ...process.env } };
  if (adapter === 'node_builtin') {
    require('./node_builtin.cjs').findFiles(command, supervise);
  } else {
    Module.runMain = () => supervise(command);
  }
  return true;
}

module.exports = { claim, join };
