// Plans for functions that take arrays of any shape: one for each set of shapes seen lately.
//
// Where the shapes keep changing, as a server's do, a new one gets a draft: a plan that compiles
// nothing for its sizes. That is replaced once its runs have taken as long as compiling would.
import { readArguments, slotOf } from '../arguments/values.js';
import { holdsLargeIntegers } from '../call/arithmetic.js';
import { Plan } from './plan.js';

/** @typedef {import('./handle.js').Handle | import('./handle.js').Scalar} Declared */
/** @typedef {import('../arguments/values.js').Value} Value */

/**
 * @typedef {object} Request
 * @property {string} key tells apart everything but the arguments
 * @property {string} [family] names what is recorded, if that may have drafts
 * @property {unknown[]} args
 * @property {(index: number) => string} labelOf names an argument in errors
 * @property {(index: number) => import('../arguments/nested.js').Keeping} keepingOf
 * @property {Memory[]} [memory] of each argument, for a function whose kernels are the user's
 * @property {import('./plan.js').ResultStyle} results
 * @property {(recorder: import('./recorder.js').Recorder, inputs: Declared[]) => unknown} record
 */

/**
 * What an argument has been in earlier calls, which later ones keep to.
 * @typedef {{ bound?: number, isWide: boolean }} Memory
 */

/**
 * @typedef {object} Entry
 * @property {Plan} plan
 * @property {Declared[]} declared
 * @property {import('./recorder.js').Recorder['choices']} choices
 * @property {number} runsLeft before it is replaced
 */

const PLANS_BEFORE_DRAFTS = 2;

export class PlanCache {
  /** @type {Map<string, Entry>} the most recently used last */
  #plans = new Map();
  /** @type {Map<string | undefined, number>} how many plans each family has had */
  #made = new Map();

  /**
   * @param {import('../gpu.js').BaseGPU} gpu
   * @param {number} capacity
   */
  constructor(gpu, capacity) {
    this.gpu = gpu;
    this.capacity = capacity;
  }

  /**
   * @param {Request} request
   * @returns {{ plan: Plan, inputs: unknown[] }} with the arguments flattened for it
   */
  find(request) {
    const { args, labelOf, keepingOf, memory = [] } = request;
    const hasWidened = memory.some(({ isWide }) => isWide);
    const slots = args.map((_, i) => {
      const keeping = keepingOf(i);
      const slot = slotOf(labelOf(i), hasWidened && keeping === 'fitting' ? 'double' : keeping);
      return { ...slot, bound: memory[i]?.bound };
    });
    const values = readArguments(args, slots);
    values.forEach((value, i) => {
      value.isWide ||= Boolean(memory[i]?.isWide);
      memory[i] = { bound: slots[i].bound, isWide: value.isWide };
    });
    if (request.memory && !hasWidened && memory.some(({ isWide }) => isWide))
      return this.find(request);

    const { plan, declared } = this.#planFor(request, values);
    const large = declared.findIndex(
      (input, i) =>
        'region' in input && input.region.isRounded && holdsLargeIntegers(values[i].data),
    );
    if (request.memory && large >= 0) {
      memory[large].isWide = true;
      return this.find(request);
    }
    // What had to be flattened is not flattened again.
    const inputs = values.map(({ form, data }, i) =>
      form.shape && ['numbers', 'rows', 'picture'].includes(form.given) ? data : args[i],
    );
    return { plan, inputs };
  }

  /**
   * @param {Request} request
   * @param {Value[]} values
   */
  #planFor(request, values) {
    let key = `${request.key} ${request.results}`;
    for (const { form, isWide } of values) {
      key += ` ${form.shape?.key ?? form.key} ${isWide} ${form.shape && form.given === 'numbers'}`;
      if (form.shape && form.booleans) key += form.booleans;
    }
    let found = this.#plans.get(key);
    for (let other; found && (other = otherOutcome(found, values));) {
      found = this.#plans.get((key += other));
    }
    if (!found) {
      const made = this.#made.get(request.family) ?? 0;
      if (request.family) this.#made.set(request.family, made + 1);
      found = this.#record(request, values, made >= PLANS_BEFORE_DRAFTS);
    }
    if (--found.runsLeft < 0) {
      this.#plans.delete(key);
      found.plan.destroy();
      found = this.#record(request, values, false);
    }
    this.#plans.delete(key);
    this.#plans.set(key, found);
    if (this.#plans.size > this.capacity) {
      const [[oldestKey, oldest]] = this.#plans;
      this.#plans.delete(oldestKey);
      oldest.plan.destroy();
    }
    return found;
  }

  /**
   * @param {Request} request
   * @param {Value[]} values
   * @param {boolean} isDraft
   * @returns {Entry}
   */
  #record({ results, record }, values, isDraft) {
    /** @type {Pick<Entry, 'declared' | 'choices'>} */
    const made = { declared: [], choices: [] };
    /** @param {import('./recorder.js').Recorder} recorder */
    const recordAll = (recorder) => {
      recorder.isDraft = isDraft;
      made.declared = values.map((value) => declare(recorder, value));
      made.choices = recorder.choices;
      return showing(made.declared, values, () => record(recorder, made.declared));
    };
    const plan = new Plan(this.gpu, recordAll, { results });
    return { plan, ...made, runsLeft: isDraft ? plan.worthReplacingAfter : Infinity };
  }

  destroy() {
    for (const { plan } of this.#plans.values()) plan.destroy();
    this.#plans.clear();
  }
}

/**
 * @param {import('./recorder.js').Recorder} recorder
 * @param {Value} value
 */
export function declare(recorder, { form, isWide }) {
  if (!form.shape) return Object.assign(recorder.scalar(form.kind), { bound: form.bound, isWide });
  const handle = recorder.inputOf(form.shape);
  Object.assign(handle.region, {
    isWide,
    isPlain: form.given === 'numbers',
    booleans: form.booleans,
  });
  return handle;
}

/**
 * Names the first of a plan's choices that these values would have made differently, if any.
 * @param {Entry} entry
 * @param {Value[]} values
 */
function otherOutcome({ declared, choices }, values) {
  if (choices.length === 0) return '';
  return showing(declared, values, () => {
    for (const [i, { choice, outcome }] of choices.entries()) {
      const now = choice();
      if (now !== outcome) return ` ${i} ${now}`;
    }
    return '';
  });
}

/**
 * Lets `look` see a call's arrays, which no plan may keep alive afterwards.
 * @template Result
 * @param {Declared[]} declared
 * @param {Value[]} values
 * @param {() => Result} look
 */
function showing(declared, values, look) {
  declared.forEach((input, i) => {
    const { form, data } = values[i];
    if (!('region' in input)) input.value = Number(data);
    else if (form.shape && form.given !== 'texture') {
      input.region.values = /** @type {import('../../engines/engine.js').NumberArray} */ (data);
    }
  });
  try {
    return look();
  } finally {
    for (const input of declared) if ('region' in input) input.region.values = undefined;
  }
}
