// Undoes what tests did to the state that a whole process shares: globals, built-in objects and
// modules, the environment, listeners and timers.
'use strict';
const Module = require('module');
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { is, isExtensible } = Object;
const { chdir, cwd, getActiveResourcesInfo } = process;
const timers = require('timers');
const { clearImmediate, clearTimeout, setImmediate, setTimeout } = timers;
/** @type {{eventNames: () => string[], rawListeners: (name: string) => any[]}} */
const emitter = /** @type {any} */ (process);

/** Modules that tests may change without ever passing through `require`. */
const ALWAYS_WATCHED = [
  'child_process', 'crypto', 'events', 'fs', 'http', 'https', 'module', 'os', 'path', 'timers',
];
/** What Node or a runner changes for ends of its own. @type {Set<string | symbol>} */
const IGNORED = new Set([
  '_cache', '_events', '_eventsCount', '_exiting', '_pathCache', 'title',
  Symbol.for('signal-exit emitter'),
]);
/** Node's `fetch` adds this global when it is first used, and it cannot be deleted. */
const DISPATCHER = Symbol.for('undici.globalDispatcher.1');

/** @param {unknown} value @returns {value is object} */
const isObject = (value) => typeof value === 'function' || (typeof value === 'object' && !!value);

/** @type {(a?: PropertyDescriptor, b?: PropertyDescriptor) => boolean} */
const isSame = (a, b) => !!a && !!b && is(a.value, b.value) && a.get === b.get && a.set === b.set;

/** The state of the process at one moment. */
class Snapshot {
  /** @type {Map<object, Map<string | symbol, PropertyDescriptor | undefined>>} */
  objects = new Map();
  /** @type {any[]} */
  timers = [];
  folder = cwd();
  listeners = new Map(emitter.eventNames().map((name) => [name, emitter.rawListeners(name)]));

  /** @param {string[]} ownResources The kinds of resource that the runner itself leaves open. */
  constructor(ownResources = []) {
    this.ownResources = ownResources;
    for (const it of [process.stdout, process.stderr, process.env, process.argv]) this.watch(it, 0);
    for (const it of [process, globalThis.performance]) this.watch(it, 0);
    const loaded = /** @type {any} */ (process).moduleLoadList.map(
      (/** @type {string} */ entry) => entry.replace('NativeModule ', ''),
    );
    const names = [...ALWAYS_WATCHED, ...loaded].filter((it) => Module.builtinModules.includes(it));
    names.forEach((name) => this.watch(require(name), 1));
    this.watch(require('fs').promises, 0);
    this.watch(globalThis, 1);
    this.resources = this.countResources();
  }

  /** Records an object, its `prototype`, and what it holds to some depth. Calls no getter. */
  watch(/** @type {unknown} */ object, /** @type {number} */ depth) {
    if (!isObject(object) || this.objects.has(object) || !isExtensible(object)) return;
    const keys = ownKeys(object).filter((key) => !IGNORED.has(key));
    const properties = new Map(keys.map((key) => [key, getOwnPropertyDescriptor(object, key)]));
    this.objects.set(object, properties);
    for (const [key, property] of properties) {
      if (key === 'prototype') this.watch(property?.value, 0);
      else if (depth > 0) this.watch(property?.value, depth - 1);
    }
  }

  /** Notes the timers that are set from now until `restore`. Node does not list all of them. */
  trackTimers() {
    /** @type {ProxyHandler<any>} */
    const handler = {
      apply: (set, self, args) => {
        const timer = Reflect.apply(set, self, args);
        if (this.timers.length > 1000) this.timers = this.timers.filter((it) => !it?._destroyed);
        this.timers.push(timer);
        return timer;
      },
    };
    for (const name of /** @type {const} */ (['setTimeout', 'setInterval', 'setImmediate'])) {
      const isNative = globalThis[name] === timers[name];
      const tracked = new Proxy(timers[name], handler);
      timers[name] = tracked;
      globalThis[name] = isNative ? tracked : new Proxy(globalThis[name], handler);
    }
    Module.syncBuiltinESMExports();
  }

  countResources() {
    return getActiveResourcesInfo().filter((kind) => !this.ownResources.includes(kind)).length;
  }

  /** Puts everything back, and says whether the process is as good as it was. */
  async restore() {
    let isRestored = true;
    const dispatcher = getOwnPropertyDescriptor(globalThis, DISPATCHER);
    const globals = this.objects.get(globalThis);
    if (!globals?.has(DISPATCHER) && dispatcher?.value.constructor.name === 'Agent') {
      globals?.set(DISPATCHER, dispatcher);
    }
    this.objects.forEach((properties, object) => {
      isRestored = restoreObject(object, properties) && isRestored;
    });
    Module.syncBuiltinESMExports();
    for (const timer of this.timers.splice(0)) {
      (timer?._onImmediate ? clearImmediate : clearTimeout)(timer);
    }
    for (const name of new Set([...emitter.eventNames(), ...this.listeners.keys()])) {
      const [old, now] = [this.listeners.get(name) ?? [], emitter.rawListeners(name)];
      now.filter((it) => !old.includes(it)).forEach((it) => process.off(name, it));
      old.filter((it) => !now.includes(it) && !it.listener).forEach((it) => process.on(name, it));
    }
    process.exitCode = undefined;
    if (cwd() !== this.folder) chdir(this.folder);
    // What a test has just closed, or a loader is writing to its cache, takes a moment to go.
    for (let turn = 0; turn < 12 && this.countResources() > this.resources; turn++) {
      await new Promise((resolve) => (turn < 3 ? setImmediate(resolve) : setTimeout(resolve, 2)));
      await new Promise((resolve) => setImmediate(resolve));
    }
    return isRestored && this.countResources() <= this.resources;
  }
}

/** @type {(object: object, old: Map<string | symbol, PropertyDescriptor | undefined>) => boolean} */
function restoreObject(object, old) {
  let isRestored = isExtensible(object);
  const keys = ownKeys(object);
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index];
    if (!old.has(key) && !IGNORED.has(key)) {
      isRestored = deleteProperty(object, key) && isRestored;
    }
  }
  old.forEach((property, key) => {
    if (property && !isSame(property, getOwnPropertyDescriptor(object, key))) {
      isRestored = defineProperty(object, key, property) && isRestored;
    }
  });
  return isRestored;
}

module.exports = { Snapshot };
