// What a kernel's first call fixes: its functions, its constants and the code made from them.

import { createError } from '../errors.js';
import { BoundedCache } from '../frontend/cache.js';
import { SMALL_LIMIT, compile } from '../frontend/index.js';
import { encode } from '../ir/index.js';
import { Site } from '../placement/site.js';
import { collectFunctions } from './functions.js';
import { platform } from './platform.js';
import { typeName, typesInOrder } from './settings.js';
import { Texture, storageOf } from './texture.js';
import { readArguments, readValue } from './values.js';
import { counted } from './words.js';

/** @typedef {import('../frontend/index.js').CompiledKernel} CompiledKernel */
/** @typedef {import('../frontend/index.js').Signature} Signature */
/** @typedef {import('./values.js').Form} Form */
/** @typedef {import('./values.js').Slot} Slot */

/** @type {WeakMap<CompiledKernel, Uint32Array>} */
const encoded = new WeakMap();

/** @param {CompiledKernel} compiled for the engine */
export function wordsOf(compiled) {
  const words = encoded.get(compiled) ?? encode(compiled.program);
  encoded.set(compiled, words);
  return words;
}

/** @param {Signature['args'][number]} kind */
function kindKey(kind) {
  if (typeof kind === 'string') return kind;
  return `${kind.element} ${kind.rank} ${kind.vector} ${kind.normalized}`;
}

export class Build {
  /** For how many sets of sizes and kinds it has been prepared. */
  callsMade = 0;
  /** @type {Map<string, Texture>} copies of the constants that are arrays */
  arrays = new Map();
  /** @type {Map<string, unknown>} why constants were left out, in case the kernel reads one */
  #unusable = new Map();
  /** @type {BoundedCache<CompiledKernel>} */
  #compiled = new BoundedCache(64);
  /** @type {Map<CompiledKernel, import('./platform.js').Placer>} */
  #sites = new Map();
  /** @type {Map<CompiledKernel, import('../engine.js').EngineKernel>} */
  #engineKernels = new Map();
  #holders = 1;

  /**
   * @param {import('../frontend/index.js').ParsedFunction} parsed
   * @param {import('./settings.js').Settings} settings
   * @param {import('./session.js').Session} session
   */
  constructor(parsed, settings, session) {
    this.parsed = parsed;
    this.session = session;
    this.name = parsed.name || 'kernel';
    const double = settings.precision === 'double' || session.cpuMode;
    /** @type {Slot['floats']} */
    this.floats = double ? 'float64' : 'float32';
    const declared = typesInOrder(settings.argumentTypes, parsed.parameters);
    /** @type {Slot[]} */
    this.slots = parsed.parameters.map((name, i) => ({
      label: `Argument "${name}"`,
      declared: declared[i],
      floats: this.floats,
    }));
    this.required =
      parsed.node.params.findLastIndex(({ type }) => type !== 'AssignmentPattern') + 1;
    /** A kernel map's keys, or null for a plain kernel. */
    this.keys = settings.subKernels?.map(({ property }) => property) ?? null;

    const { functions, mapped, mentions } = collectFunctions(parsed, settings);
    /** @type {Omit<Signature, 'args' | 'dimensions'>} */
    this.signature = {
      constants: this.#captureConstants(settings, mentions),
      functions,
      mapped,
      outputType: settings.outputType,
      double,
      graphical: settings.graphical,
      floorColors: settings.graphical && session.cpuMode,
      checkBounds: settings.checkBounds,
      reproducible: settings.reproducible,
      loopMaxIterations: settings.loopMaxIterations || undefined,
    };
  }

  /**
   * @param {import('./settings.js').Settings} settings
   * @param {(name: string) => boolean} mentions
   */
  #captureConstants({ constants, constantTypes }, mentions) {
    /** @type {NonNullable<Signature['constants']>} */
    const captured = Object.create(null);
    for (const name in constants) {
      const value = constants[name];
      if (value === undefined || !mentions(name)) continue;
      const slot = {
        label: `Constant "${name}"`,
        declared: typeName(constantTypes?.[name]),
        floats: this.floats,
      };
      let read;
      try {
        read = readValue(value, slot);
      } catch (error) {
        this.#unusable.set(name, error);
        continue;
      }
      const { form, data } = read;
      if (form.shape === null) {
        captured[name] = form.kind === 'boolean' ? Boolean(data) : Number(data);
        continue;
      }
      captured[name] = form.shape.kind;
      const array = /** @type {import('../engine.js').Binding} */ (data);
      const copy =
        value instanceof Texture
          ? value.clone()
          : new Texture(this.session.store(array, form.shape), form.shape, null);
      this.arrays.set(name, copy);
    }
    return captured;
  }

  /** @param {string} name of a constant that is an array */
  constant(name) {
    const texture = /** @type {Texture} */ (this.arrays.get(name));
    return { shape: texture.shape, data: storageOf(texture).data };
  }

  /** @param {unknown[]} given */
  read(given) {
    return readArguments(this.checkCount(given), this.slots);
  }

  /**
   * @param {unknown[]} given
   * @returns {unknown[]} without those that ask for their defaults
   */
  checkCount(given) {
    let args = given;
    // As in JavaScript, undefined asks for a parameter's default.
    while (
      args.length > this.required &&
      args.length <= this.slots.length &&
      args.at(-1) === undefined
    ) {
      args = args.slice(0, -1);
    }
    if (args.length >= this.required && args.length <= this.slots.length) return args;
    const { parameters } = this.parsed;
    const missing = this.slots[args.length];
    throw createError(
      'ERR_ARGUMENT',
      `${missing ? `${missing.label} is missing` : 'There are too many arguments'}: the kernel ` +
        `takes ${counted(parameters.length, 'argument')} (${parameters.join(', ')}), ` +
        `and was given ${args.length}`,
    );
  }

  /**
   * @param {Form[]} forms
   * @param {import('./kernel.js').Grid} grid
   * @param {'js' | 'native'} target
   */
  compile(forms, { threads, scatter }, target) {
    const args = forms.map((form) => (form.shape === null ? form.kind : form.shape.kind));
    const manyThreads = threads.some((count) => count > SMALL_LIMIT);
    // The front end's own key spells out every function and constant, which is slow for each size.
    const key = `${target} ${threads.length} ${manyThreads} ${scatter} ${args.map(kindKey)}`;
    return this.#compiled.get(key, () => {
      const signature = { args, dimensions: threads.length, manyThreads, scatter };
      return this.#compile(Object.assign(signature, this.signature), target);
    });
  }

  /**
   * @param {Signature} signature
   * @param {'js' | 'native'} target
   */
  #compile(signature, target) {
    try {
      return compile(this.parsed, signature, target);
    } catch (error) {
      const missing = /^The constant (.*) is not defined/.exec(
        /** @type {Error} */ (error).message,
      );
      throw (missing && this.#unusable.get(missing[1])) ?? error;
    }
  }

  /** @param {CompiledKernel} compiled for js */
  site(compiled) {
    let site = this.#sites.get(compiled);
    if (!site) {
      const options = { reproducible: this.signature.reproducible };
      site = platform.createSite?.(compiled.work, options) ?? new Site(compiled.work, options);
      this.#sites.set(compiled, site);
    }
    return site;
  }

  /** @param {CompiledKernel} compiled for the engine */
  engineKernel(compiled) {
    let kernel = this.#engineKernels.get(compiled);
    if (!kernel) {
      const context = this.session.context();
      if (!context) throw createError('ERR_NO_BACKEND', this.session.whyJs);
      const options = { name: this.name, wait: this.signature.checkBounds, compiled };
      kernel = context.createKernel(wordsOf(compiled), options);
      this.#engineKernels.set(compiled, kernel);
    }
    return kernel;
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
    for (const texture of this.arrays.values()) texture.delete();
    for (const kernel of this.#engineKernels.values()) kernel.release();
  }
}
