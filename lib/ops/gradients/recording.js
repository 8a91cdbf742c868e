// A call of a compiled function on handles. JavaScript runs the function's copy on stand-ins. A loop
// that it offers becomes a few launches if it can. Otherwise JavaScript runs that loop too, and offers
// those within it. Outside loops, each operation on a number that is not known yet is a launch.

import { Outside, GLOBAL } from '../../api/compile/outside.js';
import { Staging } from '../../api/compile/staging.js';
import { because } from '../../api/compile/explain.js';
import { Handle, Scalar } from '../../api/plan/handle.js';
import { routineOfSource } from '../../api/plan/routine.js';
import { mapTree } from '../../api/plan/tree.js';
import { createError } from '../../core/errors.js';
import { createFunction } from '../../core/evaluate.js';
import { shapeOf } from '../../core/shape.js';
import { NestKernels, SAMPLE_NUMBER } from '../../frontend/gradients/nest.js';
import { editOperators } from '../../frontend/loops/source/operators.js';
import { Obstacle, UNKNOWN, classify, inspect } from '../../frontend/loops/index.js';
import { excerpt } from '../../frontend/messages.js';
import { storing } from '../support/settings.js';
import { MOST_LAUNCHES } from './history.js';
import { StandIns, Unknown, cannotRecord, operandOf } from './stand-ins.js';

/** @typedef {import('../../api/compile/function.js').CompiledFunction} CompiledFunction */
/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../../frontend/loops/index.js').Read} Read */

/**
 * Calls a compiled function while a function is being differentiated.
 * @param {Recorder} plan
 * @param {CompiledFunction} compiled
 * @param {unknown} self
 * @param {unknown[]} args
 */
export function recordFunction(plan, compiled, self, args) {
  const standIns = new StandIns(plan);
  let hasHandles = false;
  const given = mapTree(args, (leaf) => {
    hasHandles ||= leaf instanceof Handle || leaf instanceof Scalar;
    return standIns.of(leaf);
  });
  if (!hasHandles) return Reflect.apply(compiled.fn, self, args);
  const result = plan.label(compiled.name, () =>
    Reflect.apply(new Recording(plan, compiled, standIns).copy(), self, Object(given)),
  );
  return mapTree(result, (leaf) => standIns.handleOf(leaf));
}

/** The object that a copy offers its loops and its operations to. */
class Recording {
  /** @type {unknown[]} the offered values, as the loop that has just been recorded leaves them */
  results = [];
  /** @type {string} why JavaScript is running the latest loop that it runs */
  #declined = '';
  #plan;
  #compiled;
  #standIns;
  #outline;
  #outside;
  /** @type {'float32' | 'float64'} of the numbers in variables */
  #type;

  /**
   * @param {Recorder} plan
   * @param {CompiledFunction} compiled
   * @param {StandIns} standIns
   */
  constructor(plan, compiled, standIns) {
    const outline = compiled.outline();
    if (outline instanceof Obstacle) throw cannotRecord(because(outline));
    this.#plan = plan;
    this.#compiled = compiled;
    this.#standIns = standIns;
    this.#outline = outline;
    this.#outside = new Outside(compiled.scope);
    this.#type = compiled.arithmetic.double ? 'float64' : 'float32';
    /** Every loop is offered each time. */
    this.rests = new Float64Array(compiled.loops.length);
  }

  /** @returns {Function} */
  copy() {
    const values = new Map();
    for (const binding of this.#outline.outside) {
      const { name } = binding;
      const value = this.#outside.lookUp(this.#compiled.fn, name);
      const obstacle = value !== GLOBAL && this.#outline.whyLive(binding);
      if (obstacle) throw cannotRecord(because(obstacle));
      if (value === UNKNOWN) throw cannotRecord(`${name} is from outside, and not in scope`);
      if (value !== GLOBAL) values.set(name, this.#outsideValue(value));
    }
    const style = { isStrict: true, isAsync: false, edits: editOperators };
    const factory = createFunction(...this.#outline.factory([...values.keys()], style));
    return factory(this, ...values.values());
  }

  /** @param {unknown} value */
  #outsideValue(value) {
    if (typeof value !== 'function') return this.#standIns.of(value);
    const fn = inspect.originalOf(value);
    const helper = this.#compiled.relative(fn);
    if (helper.outline() instanceof Obstacle) return value;
    /** @param {unknown[]} args */
    const recorded = (...args) => new Recording(this.#plan, helper, this.#standIns).copy()(...args);
    inspect.standsFor(recorded, fn);
    return recorded;
  }

  /** @param {unknown} value */
  same(value) {
    return value;
  }

  /**
   * @param {Function} operation
   * @param {unknown[]} operands
   */
  apply(operation, ...operands) {
    if (!operands.some((operand) => operand instanceof Unknown)) return operation(...operands);
    if (this.#plan.block.steps.length > MOST_LAUNCHES) {
      const problem = `valueAndGrad is past the limit of ${MOST_LAUNCHES} launches`;
      throw createError('ERR_LIMIT', `${problem}${this.#declined}`);
    }
    const precision = this.#type === 'float64' ? 'double' : 'single';
    const settings = { ...storing(this.#type), precision, output: [1] };
    const numbers = operands.map((one) => (one instanceof Unknown ? one.value : Number(one)));
    return new Unknown(this.#plan.launch(operation, settings, ...numbers));
  }

  /**
   * @param {number} start of the expression
   * @param {unknown} value
   */
  known(start, value) {
    if (!(value instanceof Unknown)) return value;
    const { source, offset } = this.#outline.parsed;
    const problem = `JavaScript would branch on a number that is not known yet${this.#declined}`;
    throw cannotRecord(`${problem}. That is${excerpt(source, start - offset)}`);
  }

  /**
   * @param {any} Type
   * @param {unknown} source
   */
  allocate(Type, source) {
    const isArray = inspect.lengthOf(source) !== undefined || this.#standIns.handles.has(source);
    const given = typeof source === 'number' || isArray ? source : new Type(source);
    return this.#standIns.allocate(Object(classify(new Type(0)))[1], given);
  }

  /**
   * @param {number} id
   * @param {unknown[]} values
   * @returns {boolean} whether the loop has been recorded
   */
  run(id, values) {
    const loop = this.#compiled.loops[id];
    try {
      this.#record(loop, values);
      this.results = values;
      return true;
    } catch (error) {
      if (!(error instanceof Obstacle)) throw error;
      this.#declined = `, because ${because(error, loop.candidate)}`;
      return false;
    }
  }

  /**
   * @param {import('../../api/compile/loop.js').CompiledLoop} loop
   * @param {unknown[]} values
   */
  #record(loop, values) {
    const [plan, standIns, { candidate }] = [this.#plan, this.#standIns, loop];
    const samples = values.map((value) => standIns.sampleOf(value));
    const fresh = loop.extend(samples);
    if (candidate.method === 'reduce' && samples.length > values.length)
      samples[values.length] = Object(values[0])[0];
    /** @type {Map<Read, Unknown>} */
    const unknowns = new Map();
    /** @type {import('../../frontend/loops/index.js').Offer} */
    const offer = {
      values: samples,
      outside: (fn, name) => standIns.of(this.#outside.valueOf(fn, name)),
      sampleOf(value, read) {
        if (!(value instanceof Unknown) || read.isMany) return standIns.sampleOf(value);
        unknowns.set(read, value);
        return SAMPLE_NUMBER;
      },
    };
    const { arithmetic } = this.#compiled;
    const nest = new NestKernels(candidate, arithmetic, offer, (read) => unknowns.has(read));
    const { reads, found } = nest;
    if (reads.some(({ step }) => step === 'pushed')) throw new Obstacle('it pushes to a list');
    const staging = new Staging(reads, found, fresh, new Map());

    /** @param {Read} read */
    const ownerOf = (read) => {
      while (read.isMany) read = /** @type {Read} */ (read.parent);
      return found[read.id];
    };
    const foreign = nest.arrays.find(({ read }) => {
      return ownerOf(read) !== fresh && !standIns.handles.has(ownerOf(read));
    });
    if (foreign) throw new Obstacle(`${foreign.read.label} is not one of its own typed arrays`);
    if (fresh) {
      const [kind, element] = classify(fresh);
      const type = kind === 'typed' ? Object(element).valueOf() : this.#type;
      values[0] = standIns.allocate(type, Object(fresh).length);
      standIns.handles.set(fresh, /** @type {Handle} */ (standIns.handleOf(values[0])));
    }
    /** @param {Read} read */
    const argumentOf = (read) =>
      unknowns.has(read)
        ? operandOf(unknowns.get(read))
        : (standIns.handles.get(ownerOf(read))?.flat() ?? plan.operand(staging.arrayOf(read)));

    /**
     * @param {import('../../frontend/gradients/nest.js').NestKernel} kernel
     * @param {Handle} into
     */
    const launch = (kernel, into) => {
      const { source, args, threads, isDense } = kernel;
      const settings = {
        ...(isDense ? { output: threads } : { output: [into.length], threads }),
        outputType: into.type,
        precision: arithmetic.double ? 'double' : 'single',
        reproducible: arithmetic.reproducible,
        checkBounds: kernel === nest.guard,
      };
      const routine = routineOfSource(source, settings, plan.gpu);
      Object.assign(routine.build.signature, { isDerived: true, loopMaxIterations: undefined });
      return plan.call(routine, args.map(argumentOf), [into])[0];
    };
    const { guard } = nest;
    if (guard) {
      launch(guard, plan.temporary(shapeOf('int32', [1])));
      /** @param {number} index */
      const explain = (index) =>
        `${this.#compiled.name} cannot be differentiated here, because ${because(guard.failures[-index - 1], candidate)}`;
      Object.assign(plan.block.steps[plan.block.steps.length - 1], { explain });
    }
    // Each launch must see the arrays as they were before the loop.
    const written = nest.arrays.map((kernel) => {
      const array = /** @type {Handle} */ (argumentOf(kernel.read));
      const next = plan.temporary(array.shape);
      return [array, launch(kernel, kernel.isDense ? next : plan.copy(next, array))];
    });
    for (const { target, value } of nest.outcomes) {
      const number =
        typeof value === 'object'
          ? new Unknown(launch(value, plan.temporary(shapeOf(this.#type, [1]))))
          : value;
      if (typeof target === 'number') values[target] = number;
      else Object(found[Number(target.parent?.id)])[target.key] = number;
    }
    for (const [array, next] of written) plan.copy(array, next);
  }
}
