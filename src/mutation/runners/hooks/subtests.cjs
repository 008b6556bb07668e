// In tape and node:test, a subtest exists only once its parent runs. So we note which outermost
// test each name was seen in, to run only that when a later job asks for the name.
'use strict';
const { existsSync } = require('fs');
const { at, bounded, namesIn, read, write } = require('./job.cjs');

/** For each test file and each name in it, the outermost tests. */
class Subtests {
  /** @type {Map<string, string[]>} */
  outermost = new Map(existsSync(at('subtests.json')) ? read('subtests.json') : []);
  isChanged = false;

  /** @type {(file: string, name: string, outer: string) => void} */
  note(file, name, outer) {
    const key = `${file}\n${bounded(name)}`;
    const known = this.outermost.get(key) ?? [];
    if (known.includes(outer)) return;
    this.outermost.set(key, [...known, outer]);
    this.isChanged = true;
  }

  /**
   * Which outermost tests to run: all, if a name has not been seen yet.
   * @type {(job: import('./job.cjs').Job, file: string) => (outer: string) => boolean}
   */
  selector(job, file) {
    const names = namesIn(job, file);
    const outers = [...names ?? []].flatMap((name) => this.outermost.get(`${file}\n${name}`));
    const isAll = !names || outers.includes(undefined);
    return (outer) => isAll || outers.includes(outer) || names.has(bounded(outer));
  }

  save() {
    if (this.isChanged) write('subtests.json', JSON.stringify([...this.outermost]), 'w');
    this.isChanged = false;
  }
}

module.exports = { Subtests };
