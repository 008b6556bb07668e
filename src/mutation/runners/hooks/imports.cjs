// Hooks for Node's loader of ES modules. That loader never forgets a module, so each job gets its
// modules under new URLs.
'use strict';

/** @type {{generation: Int32Array, runner?: RegExp}} */
let shared;
/** The modules that the runner imported for itself. */
const ofRunner = new Set();

/** @param {typeof shared} data */
exports.initialize = (data) => {
  shared = data;
};

/** @type {(name: string, context: {parentURL?: string}, next: Function) => Promise<object>} */
exports.resolve = async (name, context, next) => {
  const resolved = await next(name, context);
  const { url } = resolved;
  const isRunner = (/** @type {string} */ it) => ofRunner.has(it) || shared.runner?.test(it);
  // A runner imports its own modules by name, and those of the project by their whole path.
  if (isRunner(context.parentURL ?? '') && !/^(file:|\/)/.test(name)) ofRunner.add(url);
  if (!url.startsWith('file:') || isRunner(url) || /[?&]artel=/.test(url)) return resolved;
  const query = `${url.includes('?') ? '&' : '?'}artel=${Atomics.load(shared.generation, 0)}`;
  return { ...resolved, url: url.replace(/#|$/, `${query}$&`) };
};
