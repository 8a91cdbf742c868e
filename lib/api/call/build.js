// What a kernel's first call fixes: its functions, its constants and the code made from them.

import { BoundedCache } from '../../core/cache.js';
import { createError } from '../../core/errors.js';
import { platform } from '../../core/platform.js';
import { nest, product } from '../../core/shape.js';
import { LARGEST_SIZE, SMALL_LIMIT, variantsOf } from '../../frontend/index.js';
import { stepsOf, tagged } from '../../frontend/paths.js';
import { encode } from '../../ir/index.js';
import { SingleAdvice } from '../../placement/advice.js';
import { Gate } from '../../placement/gate.js';
import { Parts, hasParts } from '../arguments/parts.js';
import { kindOf, readValue, slotOf } from '../arguments/values.js';
import { Input, copyOfPlain } from '../input.js';
import { DEFAULTS } from '../settings.js';
import { Texture, storageOf } from '../texture.js';
import { arithmeticOf, holdsLargeIntegers, whyArithmetic } from './arithmetic.js';
import { collectFunctions } from './functions.js';
import { Parameters } from './parameters.js';
import { isEmptyGrid } from './sizes.js';

/** @typedef {import('../../frontend/index.js').CompiledKernel} CompiledKernel */
/** @typedef {import('../../frontend/index.js').Signature} Signature */
/** @typedef {import('../arguments/values.js').ArgumentForm} ArgumentForm */
/** @typedef {import('../arguments/values.js').Slot} Slot */

/** @param {Signature['args'][number]} kind */
function kindKey(kind) {
  if (typeof kind === 'string') return kind;
  const { element, rank, vector, normalized, booleans, isPlain, isEmpty } = kind;
  return `${element} ${rank} ${vector} ${normalized} ${booleans} ${isPlain} ${isEmpty}`;
}

/** @param {ArgumentForm} form */
const isEmptyList = (form) =>
  form.shape !== null &&
  form.shape.length === 0 &&
  form.given === 'numbers' &&
  form.shape.levels.length === 1;

/**
 * Plain numbers are doubles too, but gpu.js's programs expect float32 results from them.
 * @param {ArgumentForm} form
 */
const isFloat64Array = (form) =>
  form.shape !== null &&
  form.given !== 'numbers' &&
  form.shape.kind.element === 'float64' &&
  form.shape.levels.length > 0;

/**
 * A copy of a plain array, with all its digits.
 * @param {unknown} value
 * @param {Slot} slot
 */
function unrounded(value, slot) {
  const { form, data } = readValue(value, { ...slot, keeping: 'double' });
  const { inputSize, levels, booleans } =
    /** @type {import('../arguments/values.js').ArrayForm} */ (form);
  if (booleans) return copyOfPlain(value);
  const flat = /** @type {Float64Array} */ (data);
  return inputSize ? new Input(flat, inputSize) : nest(flat, levels);
}

export class Build {
  /** For how many sets of sizes and kinds it has been prepared. */
  callsMade = 0;
  /** @type {Map<string, Texture>} copies of the constants that are arrays */
  arrays = new Map();
  /** @type {Map<string, unknown>} why constants were left out, in case the kernel reads one */
  #unusable = new Map();
  /** @type {Map<string, number>} on the sizes that it has been asked about */
  bounds = new Map();
  /** @type {BoundedCache<import('../../frontend/index.js').Variants>} */
  #variants = new BoundedCache(64);
  /** @type {Record<string, unknown>} the constants as they were, for the same kernel in double */
  #snapshot = Object.create(null);
  #hasWideConstant = false;
  /** @type {Set<string>} constants with a 32-bit integer that float32 would round */
  #withLargeIntegers = new Set();
  /** @type {Build | undefined} */
  #inDouble;
  #settings;
  #asksForDouble;
  /** @type {Map<CompiledKernel, Gate>} */
  #gates = new Map();
  /** @type {Map<CompiledKernel, import('../../engines/engine.js').EngineKernel>} */
  #engineKernels = new Map();
  #holders = 1;

  /**
   * @param {import('../../frontend/index.js').ParsedFunction} parsed
   * @param {import('../settings.js').Settings} settings
   * @param {import('../session.js').Session} session
   * @param {boolean} [needsDoubles] whether the kernel has been given what float32 cannot hold
   */
  static create(parsed, settings, session, needsDoubles = false) {
    const chosen = arithmeticOf(settings, session);
    const arithmetic = chosen === 'fitting' && needsDoubles ? 'double' : chosen;
    const build = new Build(parsed, settings, session, arithmetic);
    if (arithmetic !== 'fitting' || !build.#hasWideConstant) return build;
    const wide = build.inDouble().hold();
    build.release();
    return wide;
  }

  /**
   * @param {import('../../frontend/index.js').ParsedFunction} parsed
   * @param {import('../settings.js').Settings} settings
   * @param {import('../session.js').Session} session
   * @param {import('./arithmetic.js').Arithmetic} arithmetic
   */
  constructor(parsed, settings, session, arithmetic) {
    this.parsed = parsed;
    this.session = session;
    this.arithmetic = arithmetic;
    this.name = parsed.name || 'kernel';
    /** Whether nobody chose its doubles, so that a faster single is worth mentioning. */
    this.isDoubleByDefault = arithmetic === 'double' && !settings.precision;
    this.#settings = arithmetic === 'fitting' ? { ...DEFAULTS, ...settings } : settings;
    this.#asksForDouble = settings.precision === 'double';

    /** A kernel map's keys, or null for a plain kernel. */
    this.keys = settings.subKernels?.map(({ property }) => property) ?? null;

    const { functions, mapped, mentions, scope } = collectFunctions(parsed, settings);
    const callees = [...functions, ...mapped].map((added) => added.parsed);
    this.parameters = new Parameters(parsed, callees, scope, settings.argumentTypes, arithmetic);
    const heldContext = () => (session.holdsContext ? session.context() : null);
    for (const slot of this.parameters.slots) slot.capture = platform.capturer?.(heldContext);
    /** @type {Omit<Signature, 'args' | 'dimensions'>} */
    this.signature = {
      constants: this.#captureConstants(settings, mentions),
      functions,
      mapped,
      outputType: settings.outputType ?? undefined,
      double: arithmetic === 'double',
      graphical: settings.graphical,
      driverMath:
        platform.hasDriverMath &&
        (settings.graphical || settings.tactic === 'speed') &&
        !settings.reproducible,
      floorColors: settings.graphical && session.cpuMode,
      checkBounds: settings.checkBounds,
      reproducible: settings.reproducible,
      loopMaxIterations: settings.loopMaxIterations || undefined,
    };
  }

  /**
   * @param {import('../settings.js').Settings} settings
   * @param {(name: string) => boolean} mentions
   */
  #captureConstants({ constants, constantTypes }, mentions) {
    /** @type {NonNullable<Signature['constants']>} */
    const captured = Object.create(null);
    for (const [name, value] of this.#constantsInParts(constants, mentions)) {
      const slot = {
        ...slotOf(`Constant "${name}"`, this.arithmetic),
        declared: constantTypes?.[name] ?? undefined,
      };
      let read;
      try {
        read = readValue(value, slot);
      } catch (error) {
        this.#unusable.set(name, error);
        if (stepsOf(name).length > 1) captured[name + tagged('unusable')] = false;
        this.#snapshot[name] = value;
        continue;
      }
      const { form, data, isWide } = read;
      this.#hasWideConstant ||= isWide;
      if (form.shape === null) {
        captured[name] = form.kind === 'boolean' ? Boolean(data) : Number(data);
        this.#snapshot[name] = captured[name];
        continue;
      }
      captured[name] = kindOf(form);
      const array = /** @type {import('../../engines/engine.js').Binding} */ (data);
      const copy =
        value instanceof Texture
          ? value.clone()
          : new Texture(this.session.store(array, form.shape), form.shape, null);
      this.arrays.set(name, copy);
      if (this.arithmetic !== 'fitting') continue;
      this.#snapshot[name] = form.given === 'numbers' ? unrounded(value, slot) : copy;
      const isInteger = form.shape.kind.element.endsWith('int32') && form.given !== 'texture';
      if (isInteger && holdsLargeIntegers(data)) this.#withLargeIntegers.add(name);
    }
    return captured;
  }

  /**
   * @param {Record<string, unknown> | null} constants
   * @param {(name: string) => boolean} mentions
   * @returns {Generator<[path: string, value: unknown]>}
   */
  *#constantsInParts(constants, mentions) {
    for (const name in constants) {
      const value = constants[name];
      if (value === undefined || !(mentions(name) || mentions(stepsOf(name)[0]))) continue;
      if (!hasParts(value)) yield [name, value];
      else {
        const parts = new Parts(this.parameters.memberNames, (path) => `Constant "${path}"`);
        const { paths, values } = parts.add(name, value);
        for (const [i, path] of paths.entries()) yield [path, values[i]];
      }
    }
  }

  whyArithmetic() {
    return whyArithmetic(this.arithmetic, this.#settings, this.session);
  }

  /** The same kernel in double, which lasts as long as this one unless it is held. */
  inDouble() {
    const settings = { ...this.#settings, constants: this.#snapshot };
    return (this.#inDouble ??= new Build(this.parsed, settings, this.session, 'double'));
  }

  /**
   * The positions of the arguments in which a large integer would call for doubles.
   * @param {CompiledKernel} compiled
   */
  roundedArguments({ rounded }) {
    if (this.arithmetic !== 'fitting') return [];
    return rounded.flatMap((source) => (source.from === 'argument' ? [source.index] : []));
  }

  /**
   * Whether a constant's large integers call for doubles.
   * @param {CompiledKernel} compiled
   */
  roundsConstant({ rounded }) {
    return rounded.some((source) => 'name' in source && this.#withLargeIntegers.has(source.name));
  }

  /** @param {string} name of a constant that is an array */
  constant(name) {
    const texture = /** @type {Texture} */ (this.arrays.get(name));
    const kind = this.signature.constants?.[name];
    const booleans = typeof kind === 'object' ? kind.booleans : undefined;
    return { shape: texture.shape, data: storageOf(texture).data, booleans };
  }

  /**
   * The result's type, unless what the kernel returns decides it.
   * @param {import('./sizes.js').LaunchSizes} sizes
   * @returns {Signature['outputType']}
   */
  outputType({ forms, grid }) {
    const isFloat64 = this.#asksForDouble || forms.some(isFloat64Array);
    const inferred = grid.asFloat32 ? 'float32' : isFloat64 ? 'float64' : undefined;
    return this.signature.outputType ?? inferred;
  }

  /**
   * @param {import('./sizes.js').LaunchSizes} sizes
   * @param {'js' | 'native'} target
   */
  compile(sizes, target) {
    // `[]` shows neither how deeply an empty batch is nested, nor whether it is one of objects.
    const depths = isEmptyGrid(sizes.grid) ? [{ rank: 2 }, { rank: 3 }] : [];
    const guesses = sizes.forms.some(isEmptyList) ? [{}, ...depths, { isEmpty: true }] : [{}];
    let failure;
    for (const guess of guesses) {
      const args = sizes.forms.map((form) => {
        if (form.shape === null) return form.kind;
        return isEmptyList(form) ? { ...kindOf(form), ...guess } : kindOf(form);
      });
      try {
        return this.#compileFor(args, sizes, target);
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure;
  }

  /**
   * @param {Signature['args']} args
   * @param {import('./sizes.js').LaunchSizes} sizes
   * @param {'js' | 'native'} target
   */
  #compileFor(args, sizes, target) {
    const { forms, grid } = sizes;
    const { threads, scatter, kept } = grid;
    const manyThreads = threads.some((count) => count > SMALL_LIMIT);
    const hugeArrays =
      product(grid.output) > LARGEST_SIZE ||
      [...forms, ...this.arrays.values()].some(({ shape }) => shape && shape.length > LARGEST_SIZE);
    const outputType = this.outputType(sizes);
    const paths = forms[0]?.path === undefined ? undefined : forms.map(({ path }) => String(path));
    const dimensions = threads.length;
    const launch = { dimensions, manyThreads, hugeArrays, scatter, outputType, paths, kept };
    // The front end's own key spells out every function and constant, which is slow for each size.
    const key = `${target} ${Object.values(launch)} ${args.map(kindKey)}`;
    try {
      const make = () =>
        variantsOf(this.parsed, { ...this.signature, args, ...launch }, target, sizes);
      return this.#variants.get(key, make).at(sizes);
    } catch (error) {
      const missing = /^The constant (.*) is not defined/.exec(
        /** @type {Error} */ (error).message,
      );
      throw (missing && this.#unusable.get(missing[1])) ?? error;
    }
  }

  /** @param {CompiledKernel} compiled for js */
  gate(compiled) {
    let gate = this.#gates.get(compiled);
    if (!gate) {
      const options = { reproducible: this.signature.reproducible, advice: this.#advice() };
      gate = new Gate(compiled.work, platform.costs, options);
      this.#gates.set(compiled, gate);
    }
    return gate;
  }

  /** @param {CompiledKernel} compiled for the engine */
  engineKernel(compiled) {
    let kernel = this.#engineKernels.get(compiled);
    if (!kernel) {
      const context = this.session.context();
      if (!context) throw createError('ERR_NO_BACKEND', this.session.whyJs);
      const options = {
        name: this.name,
        wait: this.signature.checkBounds,
        compiled,
        advice: this.#advice(),
      };
      kernel = context.createKernel(encode(compiled.program), options);
      this.#engineKernels.set(compiled, kernel);
    }
    return kernel;
  }

  #advice() {
    return this.isDoubleByDefault ? new SingleAdvice(`The kernel "${this.name}"`) : undefined;
  }

  /** Keeps it until one more `release`. */
  hold() {
    this.#holders++;
    return this;
  }

  get isReleased() {
    return this.#holders <= 0;
  }

  release() {
    if (--this.#holders > 0) return;
    this.#inDouble?.release();
    for (const texture of this.arrays.values()) texture.delete();
    for (const kernel of this.#engineKernels.values()) kernel.release();
  }
}
