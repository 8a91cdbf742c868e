// Records a plan's steps. Nothing runs and no memory is taken meanwhile.

import { describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { shapeOf } from '../../core/shape.js';
import { Vocabulary } from '../../core/spelling.js';
import { arrayForm, declaredShape, readValue, scalarForm, slotOf } from '../arguments/values.js';
import { arithmeticOf, holdsLargeIntegers } from '../call/arithmetic.js';
import { Launch } from '../call/launch.js';
import { atPath } from '../call/parameters.js';
import { checkTarget } from '../call/results.js';
import { boundFor, isEmptyGrid } from '../call/sizes.js';
import { SETTING_NAMES, checkChoice, checkSettingsObject } from '../settings.js';
import { copyOf } from '../texture.js';
import { Handle, Scalar, checkShape } from './handle.js';
import { KINDS, checkCount } from './inputs.js';
import { routineOfSource, sharedRoutine } from './routine.js';

/** @typedef {import('../../frontend/index.js').ElementType} ElementType */
/** @typedef {import('../../core/shape.js').Shape} Shape */
/** @typedef {import('../arguments/values.js').ArgumentForm} ArgumentForm */
/** @typedef {import('./handle.js').Block} Block */
/** @typedef {import('./handle.js').Region} Region */
/** @typedef {import('./routine.js').Routine} Routine */

/**
 * @typedef {object} LaunchStep
 * @property {'launch' | 'copy'} kind
 * @property {string} label
 * @property {Routine} routine
 * @property {ArgumentForm[]} forms
 * @property {(Handle | Scalar | number)[]} args
 * @property {Handle[]} outputs
 * @property {boolean} general whether its code is to serve all sizes
 * @property {boolean} forGroups
 * @property {(sizes: number[]) => number} [observe] is told its threads along each axis and the
 *   bytes of each buffer, and gives a bit for each that has never been otherwise
 * @property {import('./resize.js').LaunchSizes} [sizes] for a plan that may be resized
 * @property {(index: number) => string} [explain] what a read out of bounds means, for a guard
 * @property {object[]} [ops] the calls of ops that it is part of, the outermost first, for a gradient
 * @typedef {{ kind: 'repeat', count: number | Scalar, index: Scalar, block: Block }} RepeatStep
 * @typedef {LaunchStep | RepeatStep} Step
 */

/**
 * A kernel's settings (`output`, `threads`, `constants`, `functions`, `outputType`, `precision`...)
 * and `name` for profiles. With `into`, `output` and `outputType` are that handle's unless given.
 * @typedef {Record<string, unknown> & { name?: string, into?: Handle }} LaunchSettings
 */

/** @typedef {import('../../../types/index.js').IKernelFunctionThis<Record<string, number>>} Thread */

export const LAUNCH_SETTINGS = new Vocabulary('a launch', [...SETTING_NAMES, 'name', 'into']);

/** @this {Thread} @param {number[]} from */
function copy(from) {
  return from[this.thread.x];
}

function zeros() {
  return 0;
}

/** @param {unknown} value */
const isHandle = (value) => value instanceof Handle || value instanceof Scalar;

/** @typedef {{ form: ArgumentForm, value: Handle | Scalar | number, isWide: boolean }} Argument */

/**
 * Whether a kernel that is single by default has been given what float32 cannot hold. If not, the
 * inputs that could yet bring that are marked.
 * @param {Launch} launch
 * @param {Argument[]} args
 */
function needsDoubles({ compiled, sizes: { build } }, args) {
  const rounded = build
    .roundedArguments(compiled)
    .map((i) => /** @type {Handle} */ (args[i].value));
  if (args.some(({ isWide }) => isWide) || build.roundsConstant(compiled)) return true;
  if (rounded.some(({ region }) => holdsLargeIntegers(region.data))) return true;
  for (const { region } of rounded) region.isRounded = true;
  for (const { value } of args) {
    if (value instanceof Scalar && value.kind === 'float') value.isRounded = true;
  }
  return false;
}

/**
 * @param {import('../gpu.js').BaseGPU} gpu
 * @returns {import('../arguments/nested.js').Keeping}
 */
export function keepingForOps({ defaults, session }) {
  const asksForDoubles = defaults.precision ? defaults.precision === 'double' : session.cpuMode;
  return asksForDoubles ? 'double' : 'exact';
}

export class Recorder {
  /** @type {Recorder | null} the one that is recording a function to differentiate */
  static differentiating = null;

  /** @type {(Handle | Scalar)[]} in the order in which a run takes them */
  inputs = [];
  /** @type {Handle[]} */
  states = [];
  /** @type {Routine[]} */
  routines = [];
  /** @type {import('../../engines/engine.js').Binding[]} copies of constants and of states' first values */
  captured = [];
  /** @type {Record<string, unknown>} settings that launches take before the GPU's own */
  defaults = {};
  /** @type {{ choice: () => string, outcome: string }[]} what the recording holds good for */
  choices = [];
  /** Whether the plan is made to be cheap to start, rather than fast to run. */
  isDraft = false;
  registers = 0;
  /** @type {Block} */
  root = { owner: this, open: true, steps: [] };

  #onJs;
  #block = this.root;
  /** @type {string | null} */
  #label = null;
  #forGroups = false;

  /** @param {import('../gpu.js').BaseGPU} gpu */
  constructor(gpu) {
    this.gpu = gpu;
    this.#onJs = gpu.session.placement === 'js';
  }

  /** Where the next step goes. */
  get block() {
    return this.#block;
  }

  /**
   * An array that holds nothing until it is written.
   * @param {Shape} shape
   */
  temporary(shape) {
    return this.#create('temporary', shape);
  }

  /**
   * Declares the next input of a run: an array.
   * @param {number[]} size x first
   * @param {ElementType} [type]
   */
  input(size, type = 'float32') {
    return this.inputOf(checkShape(type, size));
  }

  /** @param {Shape} shape */
  inputOf(shape) {
    const handle = this.#create('input', shape, this.root);
    this.inputs.push(handle);
    return handle;
  }

  /**
   * Declares the next input of a run: a number.
   * @param {import('../../frontend/index.js').ScalarKind} [kind] 'small' is whole and below 2^24
   */
  scalar(kind = 'float') {
    checkChoice(kind, Object.keys(KINDS), 'The kind');
    const scalar = new Scalar(kind, this.registers++, this.#checkOpen(this.root));
    this.inputs.push(scalar);
    return scalar;
  }

  /**
   * A copy of some data, which stays on the device that uses it.
   * @param {unknown} value anything that a kernel takes as an array
   * @param {number[]} [size]
   */
  constant(value, size) {
    const isDouble = arithmeticOf(this.gpu.defaults, this.gpu.session) === 'double';
    const slot = slotOf("A plan's constant", isDouble ? 'exact' : 'fitting');
    const handle = this.#capture('constant', value, slot);
    return size ? handle.reshape(size) : handle;
  }

  /**
   * A constant as an op takes it: plain numbers are float64 where float32 would alter them.
   * @param {unknown} value
   */
  operand(value) {
    return this.#capture('constant', value, slotOf("An op's array", keepingForOps(this.gpu)));
  }

  /**
   * An array that keeps its values from one run to the next. Write it with `into`.
   * @param {unknown} initial anything that a kernel takes as an array
   * @param {number[]} [size]
   */
  state(initial, size) {
    const handle = this.#capture('state', initial, slotOf("A plan's state", 'fitting'));
    this.states.push(handle);
    return size ? handle.reshape(size) : handle;
  }

  /**
   * An array to write into, in parts or whole. Zeros that nothing reads are never written.
   * @param {number[]} size
   * @param {ElementType} [type]
   */
  zeros(size, type = 'float32') {
    const handle = this.#create('temporary', checkShape(type, size));
    this.#clear(handle);
    return handle;
  }

  /**
   * Records a launch of a kernel function. Arguments are handles, scalars or plain values.
   * @param {Function | string} source
   * @param {LaunchSettings} settings
   * @param {unknown[]} args
   */
  launch(source, settings, ...args) {
    const into = { result: settings?.into };
    return this.launchMap({}, source, { ...settings, into }, ...args).result;
  }

  /**
   * The same with several outputs, as `createKernelMap` has them.
   * @template {string} Key
   * @param {Record<Key, Function>} map
   * @param {Function | string} source
   * @param {Record<string, unknown> & { name?: string, into?: { [key: string]: Handle | undefined } }} given
   * @param {unknown[]} args
   */
  launchMap(map, source, given, ...args) {
    LAUNCH_SETTINGS.check(checkSettingsObject(given, 'A launch'));
    const { name, into = {}, ...own } = { ...given };
    /** @type {Record<string, unknown>} */
    const settings = { ...this.defaults, ...own };
    const keys = ['result', ...Object.keys(map)];
    if (keys.lastIndexOf('result') > 0 || into instanceof Handle) {
      const message = "launchMap keeps the key 'result' for its own, and takes into by key";
      throw createError('ERR_SETTING', message);
    }
    const targets = keys.map((key) => (Object.hasOwn(into, key) ? into[key] : undefined));
    const [first] = targets;
    if (first instanceof Handle) {
      settings.output ??= first.shape.size.length > 0 ? first.shape.size : [1];
      settings.outputType = own.outputType ?? first.type;
    }
    const routineOf = this.isDraft || this.#forGroups ? sharedRoutine : routineOfSource;
    const routine = routineOf(source, { ...settings, map: keys.length > 1 && map }, this.gpu);
    routine.grid.servesAnySize = this.#forGroups;
    const outputs = this.call(routine, args, targets, name);
    const entries = keys.map((key, k) => [key, outputs[k]]);
    return /** @type {Record<Key | 'result', Handle>} */ (Object.fromEntries(entries));
  }

  /**
   * Records a launch that refuses bad data, by reading out of bounds.
   * @param {(index: number) => string} explain gives the message, from the index that was read
   * @param {Parameters<Recorder['launch']>} launch
   */
  guard(explain, ...[source, settings, ...args]) {
    const result = this.launch(source, { ...settings, checkBounds: true }, ...args);
    Object.assign(this.#block.steps[this.#block.steps.length - 1], { explain });
    return result;
  }

  /**
   * Records a launch that is written for a workgroup to run each thread, with code for all sizes. It
   * must store each element of its output exactly once, and its running sums may be regrouped.
   * @param {Parameters<Recorder['launch']>} launch whose constants are numbers
   */
  launchForGroups(...launch) {
    this.#forGroups = true;
    try {
      return this.launch(...launch);
    } finally {
      this.#forGroups = false;
    }
  }

  /**
   * Decides something from regions' `values`. A cache keeps a plan for each outcome.
   * @template {string} Outcome
   * @param {() => Outcome} choice
   */
  choose(choice) {
    const outcome = choice();
    this.choices.push({ choice, outcome });
    return outcome;
  }

  /**
   * Costs nothing where `from` can be computed in `to`'s place. Converts between types.
   * @param {Handle} to
   * @param {Handle} from of the same length
   */
  copy(to, from) {
    if (this.check(to).length !== this.check(from).length) {
      throw createError('ERR_SIZE', `${from.length} elements cannot be copied into ${to.length}`);
    }
    if (to.length === 0) return to;
    this.launch(copy, { into: to.flat(), precision: 'double' }, from.flat());
    if (to.type === from.type) this.#block.steps[this.#block.steps.length - 1].kind = 'copy';
    return to;
  }

  /**
   * The parts' elements one after another, along one axis.
   * @param {Handle[]} parts
   */
  concat(parts) {
    const length = parts.reduce((sum, part) => sum + this.check(part).length, 0);
    const whole = this.#create('temporary', shapeOf(parts[0]?.type ?? 'float32', [length]));
    let offset = 0;
    for (const part of parts) {
      this.copy(whole.view(offset, [part.length]), part);
      offset += part.length;
    }
    return whole;
  }

  /**
   * Records `body` once, to be run `count` times. Handles that it makes last for one iteration.
   * @param {number | Scalar} count at most 2^24 - 1
   * @param {(index: Scalar) => void} body
   */
  repeat(count, body) {
    if (count instanceof Scalar) this.#checkOwner(count).isCount = true;
    else checkCount(count);
    const outer = this.#block;
    /** @type {Block} */
    const block = { owner: this, open: true, steps: [] };
    this.#block = block;
    const index = new Scalar('small', this.registers++, block);
    index.bound = count instanceof Scalar ? count.bound : boundFor(count);
    try {
      body(index);
    } finally {
      block.open = false;
      this.#block = outer;
    }
    if (count !== 0) outer.steps.push({ kind: 'repeat', count, index, block });
  }

  /**
   * Gives the steps that `body` records one name in profiles. The outermost label stands.
   * @template Result
   * @param {string} label
   * @param {() => Result} body
   */
  label(label, body) {
    const outer = this.#label;
    this.#label ??= String(label);
    try {
      return body();
    } finally {
      this.#label = outer;
    }
  }

  /**
   * Records a launch of a routine, and takes over the hold on it.
   * @param {Routine} routine
   * @param {unknown[] | import('../call/parameters.js').Given} arguments_ perhaps taken apart
   * @param {unknown[]} targets for each output, a handle or undefined
   * @param {string} [name]
   * @returns {Handle[]}
   */
  call(routine, arguments_, targets, name = routine.build.name) {
    const { build, grid } = routine;
    this.routines.push(routine);
    const { parameters } = build;
    const given = Array.isArray(arguments_)
      ? parameters.takeApart(arguments_, isHandle)
      : arguments_;
    const slots = parameters.slotsOf(given);
    const args = given.values.map((value, i) => this.#argument(value, slots[i]));
    const forms = args.map(({ form }, i) => atPath(form, given.paths?.[i]));
    let launch = this.#compile(routine, forms);
    if (build.arithmetic === 'fitting' && needsDoubles(launch, args)) {
      return this.call({ ...routine, build: build.inDouble().hold() }, given, targets, name);
    }
    if (launch.mayStoreFloat32 && targets[0] instanceof Handle && targets[0].type === 'float32') {
      routine = { ...routine, grid: { ...grid, asFloat32: true } };
      launch = this.#compile(routine, forms);
    }
    launch.checkLengths();
    const outputs = launch.outputShapes.map((shape, k) => {
      if (targets[k] !== undefined) return this.#target(targets[k], shape);
      const fresh = this.#create('temporary', shape);
      if (grid.scatter && !this.#forGroups) this.#clear(fresh);
      return fresh;
    });
    if (isEmptyGrid(grid)) return outputs;
    const label = this.#label ?? name;
    const values = args.map(({ value }) => value);
    const forGroups = this.#forGroups;
    const general = this.isDraft || forGroups;
    this.#block.steps.push({
      kind: 'launch',
      label,
      routine,
      forms,
      args: values,
      outputs,
      general,
      forGroups,
    });
    return outputs;
  }

  /**
   * A copy of a handle that a run gives to its caller.
   * @param {Handle} handle
   */
  output(handle) {
    return this.copy(this.#create('output', this.check(handle).shape), handle);
  }

  /** Lets go of the kernels and the data that it holds. */
  release() {
    for (const { build } of this.routines.splice(0)) build.release();
    for (const data of this.captured.splice(0)) if (!ArrayBuffer.isView(data)) data.release();
  }

  /** @param {Handle} handle */
  check(handle) {
    if (handle instanceof Handle) return this.#checkOwner(handle);
    throw createError('ERR_ARGUMENT', `A plan needs a handle here, not ${describe(handle)}`);
  }

  /**
   * @template {Handle | Scalar} Value
   * @param {Value} value
   */
  #checkOwner(value) {
    const block = value instanceof Handle ? value.region.block : value.block;
    if (block.owner !== this)
      throw createError('ERR_PIPELINE', 'This handle belongs to another plan');
    this.#checkOpen(block);
    return value;
  }

  /** @param {Block} block */
  #checkOpen(block) {
    if (block.open) return block;
    throw createError('ERR_PIPELINE', 'This belongs to a repeat or a recording that has ended');
  }

  /**
   * For where it will run, which then finds it compiled.
   * @param {Routine} routine
   * @param {ArgumentForm[]} forms
   * @returns {Launch}
   */
  #compile(routine, forms) {
    try {
      return new Launch(routine.build, forms, routine.grid, this.#onJs ? 'js' : 'native');
    } catch (error) {
      if (this.#onJs || !this.gpu.session.mayFallBack(error)) throw error;
      this.#onJs = true;
      return this.#compile(routine, forms);
    }
  }

  /**
   * @param {Region['role']} role
   * @param {Shape} shape
   */
  #create(role, shape, block = this.#block) {
    this.#checkOpen(block);
    const alignment = shape.Type.BYTES_PER_ELEMENT;
    return new Handle({ role, byteLength: shape.byteLength, alignment, block }, 0, shape);
  }

  /** @param {Handle} handle */
  #clear(handle) {
    if (handle.length > 0) this.launch(zeros, { into: handle.flat() });
  }

  /**
   * @param {'constant' | 'state'} role
   * @param {unknown} value
   * @param {import('../arguments/values.js').Slot} slot
   */
  #capture(role, value, slot) {
    const { form, data, isWide } = readValue(value, slot);
    if (form.shape === null || typeof data === 'number') {
      throw createError('ERR_ARGUMENT', `${slot.label} must be an array, not ${describe(value)}`);
    }
    const handle = this.#create(role, form.shape, this.root);
    handle.region.data = ArrayBuffer.isView(data)
      ? copyOf(data, form.shape)
      : data.clone(this.gpu.session.context() ?? undefined);
    if (role === 'constant') {
      const { given, booleans } = form;
      const values = given === 'texture' ? undefined : handle.region.data;
      Object.assign(handle.region, { isWide, isPlain: given === 'numbers', values, booleans });
    }
    this.captured.push(handle.region.data);
    return handle;
  }

  /**
   * @param {unknown} value
   * @param {import('../arguments/values.js').Slot} slot
   * @returns {Argument}
   */
  #argument(value, slot) {
    if (typeof value === 'number' || typeof value === 'boolean') {
      const { form, data, isWide } = readValue(value, slot);
      return { form, value: Number(data), isWide };
    }
    if (value instanceof Scalar) {
      const truncates = this.#checkOwner(value).kind === 'float' && slot.declared === 'Integer';
      value.isTruncated ||= truncates;
      const form = scalarForm(truncates ? 'int32' : value.kind, value.bound);
      return { form, value, isWide: value.isWide };
    }
    const handle =
      value instanceof Handle ? this.check(value) : this.#capture('constant', value, slot);
    const { shape, type, region } = handle;
    const isDeclared =
      slot.declared !== undefined && shape.kind.vector === 1 && shape.size.length > 0;
    const declared = isDeclared ? declaredShape(type, shape.levels, slot) : shape;
    const form = arrayForm(
      declared,
      region.isPlain ? 'numbers' : 'texture',
      declared.levels,
      null,
      region.booleans,
    );
    return { form, value: handle, isWide: region.isWide ?? type === 'float64' };
  }

  /**
   * @param {unknown} target
   * @param {Shape} shape of the kernel's output
   */
  #target(target, shape) {
    const handle = this.check(/** @type {Handle} */ (target));
    const { role } = handle.region;
    if (role === 'input' || role === 'constant') {
      throw createError('ERR_PIPELINE', `A plan's ${role} cannot be written. Use state or zeros.`);
    }
    checkTarget(shape, handle.type, handle.length, 'a handle');
    return handle;
  }
}
