// Mode 'dev' runs the function itself, once for each cell, so that a debugger can step through it.

import { hasParts, isRecord } from '../api/arguments/parts.js';
import { readValue, slotOf } from '../api/arguments/values.js';
import { Results, holdsFloat32 } from '../api/call/results.js';
import { LaunchSizes } from '../api/call/sizes.js';
import { Input, copyOfPlain } from '../api/input.js';
import { Kernel } from '../api/kernel.js';
import { Texture, copyOf, storageOf } from '../api/texture.js';
import { allocate, ARRAY_TYPES, isList } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { createFunction } from '../core/evaluate.js';
import { present, product, shapeOf } from '../core/shape.js';
import { JS_DEVICE } from '../engines/js/index.js';
import { checkIdentifier } from './utils.js';

/** @typedef {import('../api/call/build.js').Build} Build */
/** @typedef {import('../engines/engine.js').Binding} Binding */
/** @typedef {import('../frontend/index.js').ElementType} ElementType */
/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */

export class DevKernel extends Kernel {
  static mode = 'dev';
  #hasRun = false;
  /** Whether the function has turned out to call added functions that are not in its scope. */
  #needsScope = false;

  get lastRun() {
    const reason = "Mode 'dev' runs the function itself.";
    return this.#hasRun ? { backend: 'js', device: JS_DEVICE.name, reason, bytesCopied: 0 } : null;
  }

  /**
   * @param {unknown[]} args
   * @param {unknown} target
   * @returns {unknown}
   */
  runOnce(args, target) {
    const build = this.currentBuild();
    const values = build.parameters.read(args);
    const plain = args.map((given, i) => {
      const value = values.find(({ form }, at) => (form.path ?? `${at}`) === `${i}`);
      return value ? asPlain(value, given) : indexable(given);
    });
    const grid = this.grid();
    const { graphical } = this.settings;
    const types = outputTypes(build, values, { ...grid, asFloat32: holdsFloat32(target) });
    if (types[0] === 'float16') {
      throw createError('ERR_UNSUPPORTED', "Mode 'dev' has no outputType 'float16'");
    }
    let cells;
    try {
      cells = this.#evaluate(build, plain, target, types);
    } catch (error) {
      const isMissing = (/** @type {{ name: string }} */ { name }) =>
        error instanceof ReferenceError && error.message.includes(name);
      if (this.#needsScope || !build.signature.functions?.some(isMissing)) throw error;
      this.#needsScope = true;
      cells = this.#evaluate(build, plain, target, types);
    }
    const shapes = cells.map(({ vector }, k) =>
      shapeOf(graphical ? 'uint8' : types[k], grid.output, vector, graphical),
    );
    const results = new Results(this, shapes, false, build.keys);
    const outputs = results.open('js', [], target);
    outputs.forEach(({ data }, k) => /** @type {NumberArray} */ (data).set(cells[k].data));
    this.#hasRun = true;
    return results.finish(outputs, target);
  }

  /**
   * @param {Build} build
   * @param {unknown[]} args
   * @param {unknown} target
   * @param {ElementType[]} types of the outputs
   */
  #evaluate(build, args, target, types) {
    const { output, threads, scatter } = this.grid();
    const { graphical } = this.settings;
    const outputs = types.map(
      (type) => new Cells(ARRAY_TYPES[graphical ? 'uint8clamped' : type], product(output)),
    );
    const [main] = outputs;
    if (graphical) main.widen(4);
    if (scatter && target) main.data.set(flatCopy(target));
    const [width, height = 1, depth = 1] = threads;
    const thread = { x: 0, y: 0, z: 0 };
    const position = () => thread.x + width * (thread.y + height * thread.z);
    const self = {
      thread,
      output: { x: output[0], y: output[1] ?? 1, z: output[2] ?? 1 },
      constants: plainConstants(build, this.settings.constants),
      /** @type {(r: number, g: number, b: number, a?: number) => void} */
      color: (r, g, b, a = 1) =>
        main.set(
          position(),
          [r, g, b, a].map((part) => Math.floor(part * 255)),
        ),
      /** @type {(index: number, value: number) => void} */
      store: (index, value) => void (main.data[Math.trunc(index)] = value),
      /** @type {(index: number, value: number) => void} */
      atomicAdd: (index, value) => void (main.data[Math.trunc(index)] += value),
    };
    const run = this.#functionFor(build, self, (k, value) => outputs[k + 1].set(position(), value));
    withAtanOfTwo(build, () => {
      for (thread.z = 0; thread.z < depth; thread.z++) {
        for (thread.y = 0; thread.y < height; thread.y++) {
          for (thread.x = 0; thread.x < width; thread.x++) {
            const value = run.apply(self, args);
            if (!scatter && !graphical) main.set(position(), value);
          }
        }
      }
    });
    return outputs;
  }

  /**
   * The user's own function where that can work. Otherwise its text, evaluated among the added
   * functions, which get the kernel's `this` and report what they return to a kernel map.
   * @param {Build} build
   * @param {object} self
   * @param {(k: number, value: unknown) => void} report
   * @returns {Function}
   */
  #functionFor({ parsed, parameters: { scope }, signature }, self, report) {
    const { functions = [], mapped = [] } = signature;
    const outside = scope.names();
    const usesThis = functions.some((added) => /\bthis\b/.test(added.parsed.source));
    const usesScope = this.#needsScope || scope.hasHelpers || outside.length > 0;
    const asItIs = !usesScope && !usesThis && mapped.length === 0;
    if (asItIs && typeof this.original === 'function') return this.original;

    /** @type {(added: Function, k: number) => Function} */
    const wrap =
      (added, k) =>
      (/** @type {unknown[]} */ ...args) => {
        const value = added.apply(self, args);
        if (k >= 0) report(k, value);
        return value;
      };
    const declarations = [...functions, ...mapped].map(
      (added, i) =>
        `var ${checkIdentifier(added.name)} = arguments[0](${asExpression(added.parsed)}, ${i - functions.length});`,
    );
    declarations.push(
      ...outside.map((name, i) => `var ${checkIdentifier(name)} = arguments[1][${i}];`),
    );
    const body = `${declarations.join('\n')}\nreturn ${asExpression(parsed)};`;
    const values = outside.map((name) => indexable(scope.object[name]));
    return createFunction(body).call(self, wrap, values);
  }
}

/**
 * Makes `Math.atan(y, x)` what it is in other modes, for as long as a kernel that names it runs.
 * The function may then stay the user's own, with its breakpoints and the variables around it.
 * @param {Build} build
 * @param {() => void} run
 */
function withAtanOfTwo({ parsed, signature: { functions = [], mapped = [] } }, run) {
  const sources = [parsed, ...[...functions, ...mapped].map((added) => added.parsed)];
  if (!sources.some(({ source }) => /\batan\b/.test(source))) return run();
  const { atan } = Math;
  /** @type {(this: unknown, y: number, ...more: number[]) => number} */
  Math.atan = function (y, ...more) {
    return this === Math && more.length > 0 ? Math.atan2(y, more[0]) : atan(y);
  };
  try {
    run();
  } finally {
    Math.atan = atan;
  }
}

/**
 * The types that other modes would give. A function that does not compile has no inferred type.
 * @param {Build} build
 * @param {import('../api/arguments/values.js').Value[]} values
 * @param {import('../api/kernel.js').Grid} grid
 * @returns {ElementType[]}
 */
function outputTypes(build, values, grid) {
  const sizes = new LaunchSizes(
    build,
    values.map(({ form }) => form),
    grid,
  );
  try {
    return build.compile(sizes, 'js').outputs.map(({ element }) => element);
  } catch (error) {
    if (Object(error).code === 'ERR_ARGUMENT') throw error;
    return Array(1 + (build.keys?.length ?? 0)).fill(build.outputType(sizes) ?? 'float32');
  }
}

/** One output. The first vector that a cell gives sets the width of them all. */
class Cells {
  vector = 1;

  /**
   * @param {import('../core/elements.js').ArrayType} Type
   * @param {number} count
   */
  constructor(Type, count) {
    this.Type = Type;
    this.count = count;
    this.data = allocate(Type, count);
  }

  /** @param {number} vector */
  widen(vector) {
    this.vector = vector;
    this.data = allocate(this.Type, this.count * vector);
  }

  /**
   * @param {number} position
   * @param {unknown} value
   */
  set(position, value) {
    if (typeof value !== 'object' || value === null) {
      this.data[position * this.vector] = Number(value ?? 0);
      return;
    }
    const parts = /** @type {ArrayLike<number>} */ (value);
    if (this.vector === 1) this.widen(parts.length);
    if (parts.length !== this.vector) {
      throw createError('ERR_KERNEL_TYPE', 'Every cell must return the same number of values');
    }
    this.data.set(parts, position * this.vector);
  }
}

/** @param {import('../frontend/index.js').ParsedFunction} parsed */
function asExpression({ source, node, offset }) {
  const text = source.slice(node.start - offset, node.end - offset);
  const isMethod = node.type === 'FunctionExpression' && text.startsWith('(');
  return `(${isMethod ? 'function ' : ''}${text})`;
}

/**
 * What the function itself can index.
 * @param {import('../api/arguments/values.js').Value} value
 * @param {unknown} given
 */
function asPlain({ form, data }, given) {
  if (form.shape === null) return form.kind === 'boolean' ? given : data;
  if (form.booleans === 'some' && Array.isArray(given)) return copyOfPlain(given);
  return nestedCopy(/** @type {Binding} */ (data), form.shape, form.booleans);
}

/**
 * @param {Binding} data
 * @param {import('../core/shape.js').Shape} shape
 * @param {'all' | 'some'} [booleans]
 */
function nestedCopy(data, shape, booleans) {
  const flat = copyOf(data, shape);
  const rows = present(
    shape.kind.normalized ? Float32Array.from(flat, (byte) => byte / 255) : flat,
    shape,
  );
  return booleans === 'all' ? asBooleans(rows) : rows;
}

/** @type {(item: unknown) => unknown} */
const asBooleans = (item) => (isList(item) ? Array.from(item, asBooleans) : Boolean(item));

/**
 * A value in which textures and inputs have become arrays, once the function reads them.
 * @param {unknown} value
 * @returns {unknown}
 */
function indexable(value) {
  if (value instanceof Texture || value instanceof Input) {
    return asPlain(readValue(value, slotOf('An array', 'double')), value);
  }
  if (!isRecord(value)) return value;
  const members = new Map();
  /** @type {(_: object, key: string) => unknown} */
  const get = (_, key) => members.get(key) ?? members.set(key, indexable(value[key])).get(key);
  return new Proxy({ ...value }, { get });
}

/**
 * @param {Build} build
 * @param {Record<string, unknown> | null} given
 */
function plainConstants(build, given) {
  const constants = { ...build.signature.constants };
  const arrays = [...build.arrays.keys()].map((name) => {
    const { data, shape, booleans } = build.constant(name);
    return [name, nestedCopy(data, shape, booleans)];
  });
  const objects = Object.entries(given ?? {}).filter(([, value]) => hasParts(value));
  const others = objects.map(([name, value]) => [name, indexable(value)]);
  return { ...constants, ...Object.fromEntries([...arrays, ...others]) };
}

/** @param {unknown} target */
function flatCopy(target) {
  if (!(target instanceof Texture)) return /** @type {NumberArray} */ (target);
  return copyOf(storageOf(target).data, target.shape);
}
