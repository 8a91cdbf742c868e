// The way in for warm calls. Each hot call gets a function of its own, so that the JavaScript
// engine sees one kind of argument there and can inline the kernel. It checks its arguments with a
// few guards and, while placement's credit lasts, runs on js with nothing allocated but the result.
// Whatever it does not recognise goes to the next entry, and in the end to the general path.

import { BoundedCache } from '../../core/cache.js';
import { canCreateFunctions, createFunction } from '../../core/evaluate.js';
import { nest } from '../../core/shape.js';
import { faultError, losesDigits, scalarKind } from '../../frontend/index.js';
import { holdsLargeIntegers } from '../call/arithmetic.js';
import { holdsFloat32 } from '../call/results.js';
import { Input } from '../input.js';
import { Texture, resultArray } from '../texture.js';
import { canGuard, guardFor, isFlattened, isTyped } from './guards.js';
import { canTakeApart, printParts } from './parts.js';

/** @typedef {import('../call/call.js').Call} Call */
/** @typedef {(...args: unknown[]) => unknown} Entry `enterInto` takes the target first */
/** @typedef {{ enter: Entry, enterInto: Entry, next: Link | null }} Link */

/** Up to this length, writing aside and copying is quicker than looking for overlap. */
const SHORT_TARGET = 64;

/** @type {WeakMap<object, BoundedCache<Entry>>} by the code that they run */
const entries = new WeakMap();

/**
 * Stands in for an entry that has not been made.
 * @this {Link}
 * @param {unknown[]} args
 */
export function passOn(...args) {
  return this.next?.enter(...args);
}

/**
 * @this {Link}
 * @param {unknown[]} args
 */
export function passOnInto(...args) {
  return this.next?.enterInto(...args);
}

/** @param {Call} call */
export function canEnter({ forms, results }) {
  const canCheck = forms.every((form) => canGuard(form) && canTakeApart(form));
  return results.style !== 'sameArrays' && canCheck && canCreateFunctions();
}

/**
 * Kernels made again from one source get the entry that is already hot.
 * @param {Call} call
 * @param {boolean} into
 * @returns {Entry}
 */
export function entryFor(call, into) {
  const { forms, baked, results } = call;
  const { shapes, keys } = results;
  const parts = {
    Input,
    Texture,
    faultError,
    holdsFloat32,
    holdsLargeIntegers,
    losesDigits,
    nest,
    resultArray,
    scalarKind,
    forms,
    shapes,
    keys,
    baked,
  };
  const code = baked ?? call.build.parsed;
  let cache = entries.get(code);
  if (!cache) entries.set(code, (cache = new BoundedCache(32)));
  const text = printEntry(call, into);
  const key =
    text + JSON.stringify([forms.map((form) => form.key), shapes.map((s) => s.key), keys]);
  return cache.get(key, () => createFunction(...Object.keys(parts), text)(...Object.values(parts)));
}

/**
 * @param {Call} call
 * @param {boolean} into
 */
function printEntry(call, into) {
  const { forms, build } = call;
  const guards = forms.map((form, i) => ({
    form,
    ...guardFor(form, i, build.parameters.slotOf(form, i)),
  }));
  const parts = printParts(forms, build.parameters);
  // Reading a plain array can run a getter, so everything else is looked at afterwards.
  const flattened = guards.filter(({ form }) => isFlattened(form));
  const borrowed = guards.filter(({ form }) => !isFlattened(form));
  const bytesCopied = flattened.reduce((sum, { form }) => sum + (form.shape?.byteLength ?? 0), 0);
  const parameters = [...(into ? ['target'] : []), ...parts.names];
  const onJs = printJsPath(call, into, bytesCopied);
  const data = forms.map((_, i) => `d${i}`);
  const flatten = flattened.flatMap(({ checks }) => checks);
  return [
    "'use strict';",
    'let turns = 0;',
    ...guards.flatMap(({ setup }) => setup),
    ...onJs.setup,
    `return function (${parameters}) {`,
    'guards: {',
    `if (arguments.length !== ${parameters.length}) break guards;`,
    ...parts.checks,
    // A getter may have called the kernel, which uses the same scratch memory, or changed it.
    ...(flatten.length > 0
      ? [
          'const turn = (turns = (turns + 1) & 0xffff);',
          ...flatten,
          'if (turn !== turns || this.build.isReleased) break guards;',
        ]
      : []),
    ...borrowed.flatMap(({ checks }) => checks),
    ...call.rounded.map((i) => `if (holdsLargeIntegers(d${i})) break guards;`),
    // Such a kernel has a call for a float32 target, and another for its own type.
    ...(into && (call.grid.asFloat32 || call.mayStoreFloat32)
      ? [`if (holdsFloat32(target) !== ${Boolean(call.grid.asFloat32)}) break guards;`]
      : []),
    ...onJs.body,
    `return this.run([${data}], ${into ? 'target ?? null' : 'undefined'}, ${bytesCopied});`,
    '}',
    `return this.next.${into ? 'enterInto' : 'enter'}.apply(this.next, arguments);`,
    '};',
  ].join('\n');
}

/**
 * How the outputs `o0`, `o1`... come to be, and what the caller gets for them.
 * @typedef {object} Outputs
 * @property {string[]} [setup] runs once
 * @property {string[]} [look] runs before the conditions
 * @property {string[]} [conditions]
 * @property {string[]} open
 * @property {string[]} [close]
 * @property {string[]} values
 */

/**
 * @param {Call} call
 * @param {boolean} into
 * @param {number} bytesCopied
 */
function printJsPath(call, into, bytesCopied) {
  const outputs = call.baked && (into ? targetOutput(call) : ownOutputs(call));
  if (!outputs) return { setup: [], body: [] };
  const { setup = [], look = [], conditions = [], open, close = [], values } = outputs;
  const { compiled, fixedParams } = call.js;
  const onHost = call.forms.flatMap((form, i) =>
    form.shape && form.given === 'texture' ? [`d${i} instanceof ${form.shape.Type.name}`] : [],
  );
  const buffers = compiled.buffers.map((source, i) => {
    if (source.from === 'argument') return `d${source.index}`;
    return source.from === 'output' ? `o${source.index}` : `this.js.fixedBuffers[${i}]`;
  });
  const params = compiled.params.map((source, i) => {
    if (source.from === 'seed') return 'this.kernel.nextSeed()';
    if (source.from !== 'argument') return fixedParams[i];
    return `d${source.index}${compiled.program.params[i] === 'i32' ? ' | 0' : ''}`;
  });
  const [result, ...mapped] = values;
  const members = [`result: ${result}`, ...mapped.map((value, k) => `[key${k}]: ${value}`)];
  return {
    setup: [...setup, ...mapped.map((_, k) => `const key${k} = keys[${k}];`)],
    body: [
      'const { credit } = this;',
      ...look,
      `if (${[...call.credit.print(), ...onHost, ...conditions].join(' && ')}) {`,
      'credit.calls--;',
      'this.ranOn = null;',
      `this.bytesCopied = ${bytesCopied};`,
      'this.kernel.lastCall = this;',
      ...open,
      `const fault = baked(${[...call.size, ...buffers, ...params]});`,
      'if (fault !== undefined) throw faultError(this.js.compiled, fault);',
      ...close,
      `return ${call.results.keys === null ? result : `{ ${members} }`};`,
      '}',
    ],
  };
}

/**
 * @param {Call} call
 * @returns {Outputs | null} null where the general path must make them
 */
function ownOutputs({ forms, results: { shapes, style, scatter } }) {
  const setup = shapes.map((_, k) => `const outputShape${k} = shapes[${k}];`);
  if (style === 'arrays' && shapes[0].kind.element !== 'float16') {
    return {
      setup,
      open: shapes.map(({ Type, length }, k) => `const o${k} = new ${Type.name}(${length});`),
      values: shapes.map(({ levels }, k) =>
        levels.length > 1 ? `nest(o${k}, outputShape${k}.levels)` : `o${k}`,
      ),
    };
  }
  const zeroed = scatter ? '.fill(0)' : '';
  if (style === 'textures') {
    return {
      setup,
      open: [
        'const shelves = this.results.jsShelves;',
        ...shapes.map((_, k) => `const s${k} = shelves[${k}].take(), o${k} = s${k}.data${zeroed};`),
      ],
      values: shapes.map((_, k) => `new Texture(s${k}, outputShape${k}, this.kernel)`),
    };
  }
  if (style !== 'sameTextures') return null;
  return {
    setup,
    look: shapes.map((_, k) => `const h${k} = this.kernel.handles[${k}], s${k} = h${k}?.storage;`),
    conditions: shapes.flatMap(({ Type }, k) => [
      `s${k}?.holders === 1 && h${k}.shape === outputShape${k} && s${k}.data instanceof ${Type.name}`,
      ...forms.flatMap((form, i) => (form.shape ? [`d${i} !== s${k}.data`] : [])),
    ]),
    open: shapes.map((_, k) => `const o${k} = s${k}.data${zeroed};`),
    values: shapes.map((_, k) => `h${k}`),
  };
}

/**
 * @param {Call} call
 * @returns {Outputs | null}
 */
function targetOutput({ forms, results: { shapes, keys, scatter } }) {
  if (keys !== null) return null;
  const { Type, length } = shapes[0];
  const conditions = [isTyped('target', Type.name, length)];
  if (length <= SHORT_TARGET && !scatter) {
    return {
      setup: [`const o0 = new ${Type.name}(${length});`],
      conditions,
      open: [],
      close: [`for (let i = 0; i < ${length}; i++) target[i] = o0[i];`],
      values: ['target'],
    };
  }
  conditions.push('(memory = target.buffer) instanceof ArrayBuffer');
  forms.forEach((form, i) => {
    const borrowed = form.shape && form.given !== 'texture' && !isFlattened(form);
    if (borrowed) conditions.push(`d${i}.buffer !== memory`);
  });
  return { look: ['let memory;'], conditions, open: ['const o0 = target;'], values: ['target'] };
}
