// What `createKernel` returns: a function that runs the kernel, with its settings and methods.

import { dispose } from '../core/platform.js';
import { explainKernel } from './explain.js';
import { calls } from './intercept.js';
import { Kernel } from './kernel.js';
import { SETTING_NAMES } from './settings.js';

/** @typedef {(...args: unknown[]) => unknown} Run */
/** @typedef {Run & { kernel: Kernel, into: Run, explain(options?: unknown): string }} Callable */
/** @typedef {(kernel: Kernel, ...args: never[]) => unknown} Method */

/**
 * @typedef {object} Members
 * @property {Record<string, { get: (kernel: Kernel) => unknown,
 *   set?: (kernel: Kernel, value: unknown) => void }>} properties
 * @property {Record<string, Method>} methods Those named `set...` and `add...` can be chained.
 */

/**
 * Every member is both on the callable and on `callable.kernel`, as in gpu.js. A property that can
 * be set also gets a `set...` method.
 * @param {Members} members
 */
export function addMembers({ properties, methods }) {
  const setters = Object.entries(properties).flatMap(([name, { set }]) =>
    set ? [[`set${name[0].toUpperCase()}${name.slice(1)}`, set]] : [],
  );
  const members = { properties, methods: { ...Object.fromEntries(setters), ...methods } };
  define(callablePrototype, members, (callable) => callable.kernel);
  define(Kernel.prototype, members, (kernel) => kernel);
}

/**
 * @param {object} prototype
 * @param {Members} members
 * @param {(self: Callable & Kernel) => Kernel} kernelOf
 */
function define(prototype, { properties, methods }, kernelOf) {
  for (const [name, { get, set }] of Object.entries(properties)) {
    Object.defineProperty(prototype, name, {
      configurable: true,
      get() {
        return get(kernelOf(this));
      },
      set(value) {
        set?.(kernelOf(this), value);
      },
    });
  }
  for (const [name, method] of Object.entries(methods)) {
    const chains = /^(set|add)/.test(name);
    /** @type {(this: Callable & Kernel, ...args: never[]) => unknown} */
    const value = function (...args) {
      const result = method(kernelOf(this), ...args);
      return chains ? this : result;
    };
    Object.defineProperty(prototype, name, { value, configurable: true, writable: true });
  }
}

/** @type {ThisType<Callable>} */
const callablePrototype = {
  __proto__: Function.prototype,
  /** @param {unknown[]} args */
  build(...args) {
    this.kernel.build(...args);
  },
  /** @param {boolean} [flip] */
  getPixels(flip) {
    return this.kernel.getPixels(flip);
  },
  destroy() {
    this.kernel.destroy();
  },
  [dispose]() {
    this.kernel.session.queue.cancel('The kernel', this.kernel);
    this.kernel.destroy();
  },
};

for (const name of /** @type {const} */ (['lastRun', 'fallbackReason', 'built', 'source', 'gpu'])) {
  Object.defineProperty(callablePrototype, name, {
    get() {
      return this.kernel[name];
    },
  });
}

addMembers({
  properties: Object.fromEntries(
    SETTING_NAMES.map((name) => [
      name,
      {
        get: (kernel) => kernel.settings[name],
        set: (kernel, value) => kernel.configure(name, value),
      },
    ]),
  ),
  methods: {
    addFunction(kernel, /** @type {unknown} */ source, /** @type {unknown} */ settings) {
      kernel.configure('functions', [...kernel.settings.functions, { source, settings }]);
    },
    explain: explainKernel,
  },
});

/**
 * @param {Kernel} kernel
 * @returns {Callable}
 */
export function toCallable(kernel) {
  /** @param {unknown[]} args */
  const callable = (...args) =>
    calls.interceptor === null
      ? kernel.entry.enter(...args)
      : calls.interceptor(kernel, args, undefined);
  /** @param {unknown[]} args the target, then the kernel's */
  const into = (...args) =>
    calls.interceptor === null
      ? kernel.entry.enterInto(...args)
      : calls.interceptor(kernel, args.slice(1), args[0] ?? null);
  /** @param {unknown[]} args */
  const exec = (...args) => kernel.callAsync(args, undefined);
  return Object.assign(Object.setPrototypeOf(callable, callablePrototype), { kernel, into, exec });
}
