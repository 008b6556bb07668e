// Lets a process load modules afresh for each job. All that a job loaded is evaluated again by the
// next, packages too, since they also hold state. Only the work of compiling them is kept.
'use strict';
const { readFileSync } = require('fs');
const Module = /** @type {any} */ (require('module'));
const { dirname } = require('path');
const { pathToFileURL } = require('url');
const { isModuleNamespaceObject } = require('util').types;
const { setFlagsFromString } = require('v8');
const { hasImportOptions } = require('./child.cjs');

/** @typedef {import('./globals.cjs').Snapshot} Snapshot */

/** A package's ES module that only passes on a CommonJS one, and so has no state to go stale. */
const WRAPS_COMMONJS = / as ['"]module\.exports['"]/;

/** @type {Map<string, {code: string, evaluate: Function}>} */
const compiled = new Map();
/** Counts the jobs, for the thread that runs imports.cjs. */
const generation = new Int32Array(new SharedArrayBuffer(4));
/** Whether something was loaded that Node cannot load again. */
let isSpoiled = false;

/** Calls back with each CommonJS module whose path matches, once it has loaded. */
function whenLoaded(/** @type {RegExp} */ path, /** @type {(module: any) => void} */ callback) {
  const { load } = Module.prototype;
  Module.prototype.load = function (/** @type {string} */ file) {
    load.call(this, file);
    if (path.test(file)) callback(this);
  };
}

/** The `require` that Node would give a module. @param {any} module */
function requireOf(module) {
  const resolve = (/** @type {string} */ name, /** @type {object} */ options) =>
    Module._resolveFilename(name, module, false, options);
  resolve.paths = (/** @type {string} */ name) => Module._resolveLookupPaths(name, module);
  const { _cache: cache, _extensions: extensions } = Module;
  const require = (/** @type {string} */ name) => module.require(name);
  return Object.assign(require, { cache, extensions, main: process.mainModule, resolve });
}

function cacheCompilation() {
  const { _compile: compile } = Module.prototype;
  const wrapper = Module.wrap('');
  /** @type {(module: any, code: string, file: string) => Function | undefined} */
  const toFunction = (module, code, file) => {
    const head = 'return (function (exports, require, module, __filename, __dirname) {';
    try {
      return compile.call(module, `${head}${code.replace(/^#!/, '//')}\n})`, file, 'commonjs');
    } catch {
      return undefined;
    }
  };
  /** @type {(this: any, code: string, file: string, format?: string) => unknown} */
  Module.prototype._compile = function (code, file, format) {
    const isPlain = (format ?? 'commonjs') === 'commonjs' && Module.wrap('') === wrapper;
    const known = compiled.get(file)?.code === code ? compiled.get(file) : undefined;
    const evaluate = isPlain && (known?.evaluate ?? toFunction(this, code, file));
    if (!evaluate) {
      // Node keeps for good an ES module that came through `require`, even one that threw.
      const wasSpoiled = isSpoiled;
      isSpoiled = true;
      const result = compile.call(this, code, file, format);
      const isModule = isModuleNamespaceObject(this.exports) || format?.startsWith('module');
      const isWrapper = file.includes('/node_modules/') && WRAPS_COMMONJS.test(code);
      isSpoiled = wasSpoiled || Boolean(isModule && !isWrapper);
      return result;
    }
    compiled.set(file, { code, evaluate });
    return evaluate.call(this.exports, this.exports, requireOf(this), this, file, dirname(file));
  };
}

/** Caches the output of loaders such as ts-node, for unchanged files and for all packages. */
function cacheLoaders() {
  for (const [extension, load] of Object.entries(Module._extensions)) {
    if (extension === '.json' || extension === '.node') continue;
    /** @type {Map<string, {source: string, code: string}>} */
    const outputs = new Map();
    Module._extensions[extension] = (/** @type {any} */ module, /** @type {string} */ file) => {
      // Tools such as rewire put their own step after the loader's.
      if (Object.hasOwn(module, '_compile')) return load(module, file);
      const source = file.includes('/node_modules/') ? '' : readFileSync(file, 'utf8');
      const known = outputs.get(file);
      if (known?.source === source) return module._compile(known.code, file);
      module._compile = (/** @type {string} */ code, /** @type {any[]} */ ...rest) => {
        if ((rest[1] ?? 'commonjs') === 'commonjs') outputs.set(file, { source, code });
        return Module.prototype._compile.call(module, code, ...rest);
      };
      return load(module, file);
    };
  }
}

/** The supervisor replaces the process when a file appears or goes, so names resolve as before. */
function cacheResolution() {
  const { _resolveFilename: resolve } = Module;
  const files = new Map();
  /** @type {(name: string, parent: any, isMain: boolean, options?: object) => string} */
  Module._resolveFilename = (name, parent, isMain, options) => {
    const key = `${parent?.filename}\0${name}`;
    if (!options && files.has(key)) return files.get(key);
    const file = resolve.call(Module, name, parent, isMain, options);
    // Tests may write and remove modules of their own, so only packages are remembered.
    if (!options && file.includes('/node_modules/')) files.set(key, file);
    return file;
  };
}

/** @param {string} name */
const hasLoadedInternal = (name) =>
  /** @type {any} */ (process).moduleLoadList.includes(`NativeModule internal/${name}`);

/** Resets a process's modules and shared state to how they were before a job. */
class Rewinder {
  /** @type {Snapshot | undefined} */
  snapshot;
  /** @type {Set<string>} */
  kept = new Set();
  /** What the job has required, and from which folder. @type {[string, string][]} */
  requests = [];
  isRenamingImports = false;
  /** Only its own adapter can reset node:test. */
  isForNodeTest = hasLoadedInternal('test_runner/harness');

  /** @param {RegExp} [runner] Matches the ES modules of the runner, which tests must share. */
  constructor(runner) {
    this.runner = runner;
    // Each job leaves its modules as garbage, and by default V8 lets much of that pile up.
    setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30');
    cacheCompilation();
    cacheLoaders();
    cacheResolution();
    const { _load: load, register } = Module;
    Module._load = (/** @type {string} */ name, /** @type {any[]} */ ...rest) => {
      const isBuiltin = Module.isBuiltin(name);
      if (!isBuiltin && rest[0]) this.requests.push([name, rest[0].path]);
      const exports = load.call(Module, name, ...rest);
      if (isBuiltin) this.snapshot?.watch(exports, 1);
      return exports;
    };
    this.load = load;
    this.register = register;
    Module.register = (/** @type {any[]} */ ...args) => {
      isSpoiled = true;
      return register(...args);
    };
  }

  /** Marks the point to go back to. @param {Snapshot} snapshot */
  mark(snapshot) {
    this.snapshot = snapshot;
    this.kept = new Set(Object.keys(Module._cache));
    snapshot.trackTimers();
  }

  /** Goes back, and says whether another job can run as in a new process. */
  async rewind() {
    const isRestored = await this.snapshot?.restore();
    for (const [file, module] of Object.entries(Module._cache)) {
      if (this.kept.has(file)) {
        module.children &&= module.children.filter((/** @type {any} */ it) => this.kept.has(it.id));
      } else {
        isSpoiled ||= file.endsWith('.node');
        delete Module._cache[file];
      }
    }
    isSpoiled ||= hasLoadedInternal('test_runner/harness') && !this.isForNodeTest;
    if (!isRestored || isSpoiled) return false;
    Atomics.add(generation, 0, 1);
    if (hasLoadedInternal('modules/esm/module_job') && !this.isRenamingImports) {
      this.isRenamingImports = true;
      const data = { generation, runner: this.runner };
      this.register(pathToFileURL(require.resolve('./imports.cjs')), { data });
    }
    if (this.isRenamingImports) this.forgetRequests();
    this.requests = [];
    return true;
  }

  /**
   * Node has a private shortcut from each request to its module. Through that, it would take a
   * module that `import` has listed but not yet run for one in a cycle, and give empty exports. A
   * shortcut is dropped when it is used while its module is gone.
   */
  forgetRequests() {
    const { _resolveFilename: resolve } = Module;
    Module._resolveFilename = () => 'path';
    this.requests.forEach(([name, path]) => this.load.call(Module, name, { path }));
    Module._resolveFilename = resolve;
  }
}

/** Whether `require` would not load the file as the runner does. @param {string} file */
function needsImport(file) {
  if (/\.c[jt]s$/.test(file)) return false;
  if (/\.m[jt]s$/.test(file) || hasImportOptions()) return true;
  for (let folder = file; folder.includes('/');) {
    folder = folder.slice(0, folder.lastIndexOf('/'));
    const manifest = Module._findPath(`${folder}/package.json`, null);
    if (manifest) return JSON.parse(readFileSync(manifest, 'utf8')).type === 'module';
  }
  return false;
}

/** Loads a file as Node loads a program. @param {string} file */
async function loadMain(file) {
  await (needsImport(file) ? import(pathToFileURL(file).href) : Module._load(file, null, true));
}

module.exports = { Rewinder, loadMain, needsImport, whenLoaded };
