// Helpers for every process of a Node warm runner: they say which tests a job asks for, and report
// results and coverage to artel.
'use strict';
// Destructured now, since tests may mock what these modules export.
const { closeSync, openSync, readFileSync, realpathSync, writeSync } = require('fs');
const { join, relative, resolve } = require('path');
const { inspect } = require('util');
const { parse, stringify } = JSON;
const { hrtime } = process;

/**
 * @typedef {object} Job
 * @property {string[]} changed The files that differ from the commit.
 * @property {string[]} touched Those that may differ from what the child has read: absolute paths.
 * @property {{file: string, test: string | null}[] | null} tests
 * @property {'survey' | 'first_failure' | 'list'} mode
 * @property {number} millis
 * @typedef {{exit: number} | 'timed_out' | 'declined'} Reply
 * @typedef {'passed' | 'failed' | 'skipped'} Status
 */

const FOLDER = join(__dirname, '..', 'warm');
/** The variable that tells a process which part of a warm runner it is. */
const ROLE = 'ARTEL_WARM_ROLE';
const OUTSIDE_ANY_TEST = '(an error outside any test)';
const NAME_CHARS = 200;

/** @param {string} name */
const at = (name) => join(FOLDER, name);
/** @param {string} name */
const read = (name) => parse(readFileSync(at(name), 'utf8'));

/** @type {{lab: string, files: string[]}} */
const settings = read('settings.json');
const lab = realpathSync(settings.lab);

/** @param {string} file */
const absolute = (file) => resolve(lab, file);
/** @param {string} file */
const inLab = (file) => relative(lab, file);
/** @param {string} file */
const isOfProject = (file) => !/^\.\.\/|(^|\/)node_modules\//.test(inLab(file));

/** @type {(name: string, text: string | Uint8Array, flags?: string) => void} */
function write(name, text, flags = 'a') {
  const descriptor = openSync(at(name), flags);
  writeSync(descriptor, /** @type {string} */ (text));
  closeSync(descriptor);
}

/** @param {object} event */
const emit = (event) => write('events', `${stringify(event)}\n`);

/** @param {string} name */
const withoutLab = (name) => String(name).split(`${lab}/`).join('');

/** @type {Set<number>} */
const markers = new Set();
/** @type {Map<string, bigint>} */
const starts = new Map();

/** @param {number} marker */
function reached(marker) {
  if (!markers.has(marker)) {
    markers.add(marker);
    emit({ reached: marker });
  }
}

/** Lets each marker be reported again. Call it whenever another test or file takes over. */
const forgetReach = () => markers.clear();

/** @type {(file: string, name: string) => void} */
function began(file, name) {
  forgetReach();
  emit({ began: withoutLab(name), file: inLab(file) });
  starts.set(name, hrtime.bigint());
}

/** @type {(file: string, name: string, status: Status) => void} */
function ended(file, name, status) {
  const now = hrtime.bigint();
  const millis = Number(now - (starts.get(name) ?? now)) / 1e6;
  starts.delete(name);
  forgetReach();
  emit({ test: withoutLab(name), file: inLab(file), status, millis });
}

/** @param {string} file */
const unloadable = (file) => emit({ unloadable: inLab(file) });

/** @param {any} error Text, an error, or the plain copy of one. */
function printError(error) {
  const text = error?.message === undefined ? error : `${error.name}: ${error.message}`;
  write('output', `${typeof text === 'string' ? text : inspect(text)}\n`);
}

/** A name in the form in which artel keeps it. @param {string} name */
function bounded(name) {
  const line = [...withoutLab(name).replace(/[\s\p{Cc}]+/gu, ' ').trim()];
  return (line.length > NAME_CHARS ? [...line.slice(0, NAME_CHARS - 1), '…'] : line).join('');
}

/** The files to run, in order. @type {(job: Job, all: string[]) => string[]} */
function filesOf(job, all) {
  return [...new Set(job.tests?.map(({ file }) => absolute(file)) ?? all)];
}

/**
 * The names asked for in a file, or null for all. A failure outside the tests has a name that no
 * test has, so it takes the whole file to see it again.
 * @type {(job: Job, file: string) => Set<string> | null}
 */
function namesIn(job, file) {
  const names = job.tests?.filter((it) => absolute(it.file) === file).map((it) => it.test);
  const isNoTest = /"(before|after) (all|each)" hook|\(its set-up\)$|outside (any|of) test/;
  if (!names || names.some((name) => name === null || isNoTest.test(name))) return null;
  return new Set(names.map((name) => bounded(String(name))));
}

/** @type {(job: Job, file: string) => (name: string) => boolean} */
function selector(job, file) {
  const names = namesIn(job, file);
  return (name) => !names || names.has(bounded(name));
}

module.exports = {
  FOLDER, OUTSIDE_ANY_TEST, ROLE, absolute, at, began, bounded, ended, filesOf, forgetReach, inLab,
  isOfProject, namesIn, printError, reached, read, selector, settings, unloadable, write,
};
