// `compile(fn)`. A call goes either to `fn` itself or to its copy, which offers each loop to the
// compiler (../../frontend/loops/source/outline.js). The copy gets the first call of each size. Where
// it launches nothing it is tried ever more rarely, and otherwise it is timed against `fn`.

import { describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { createFunction } from '../../core/evaluate.js';
import { formatTime } from '../../core/format.js';
import { platform } from '../../core/platform.js';
import { Vocabulary } from '../../core/spelling.js';
import { JS_DEVICE } from '../../engines/js/index.js';
import {
  Obstacle,
  Outline,
  UNKNOWN,
  asObstacle,
  inspect,
  parseAsWritten,
} from '../../frontend/loops/index.js';
import { Comparison } from '../../placement/comparison.js';
import { ENDLESS_CREDIT } from '../../placement/credit.js';
import { calls } from '../intercept.js';
import { checkSetting, checkSettingsObject, flag } from '../settings.js';
import { because, explainFunction, strictError } from './explain.js';
import { CompiledLoop, TOO_SMALL, UNPAID } from './loop.js';
import { GLOBAL } from './outside.js';
import { objectsNamed, reachesReadOnly } from './reach.js';
import { Visit } from './visit.js';

/** @typedef {import('../../engines/engine.js').Run} Run */

/**
 * What is known of the calls of about one size.
 * @typedef {object} Habit
 * @property {number} rest how many more go straight to the function
 * @property {number} longest rest so far
 * @property {number} scale by which estimates have proved too low
 * @property {boolean} isSmall
 * @property {() => string} why they go there
 * @property {Comparison} [comparison]
 * @property {import('./visit.js').Launched} [launched] by the latest of them to go to the copy
 */

const SETTINGS = new Vocabulary('compile', ['scope', 'strict', 'precision', 'reproducible']);
const LONGEST_REST = 2 ** 14;
/** One in so many of the calls that rest for their size is timed, in case it has grown unseen. */
const TIMED_EVERY = 64;
/** A call that takes so long is not small, whatever its loops were estimated at. */
const SLOW_MS = 2;
/** An estimate from the source is rough, so the function is timed early unless it is far slower. */
const TRIALS = { firstTrial: 1, doubt: 4 };

/**
 * @param {unknown} fn
 * @param {unknown} options
 * @param {Pick<import('../gpu.js').BaseGPU, 'session' | 'defaults'>} gpu
 */
export function compileFunction(fn, options, { session, defaults }) {
  if (typeof fn !== 'function') {
    throw createError('ERR_ARGUMENT', `compile takes a function, not ${describe(fn)}`);
  }
  const given = checkSettingsObject(options, 'compile');
  SETTINGS.check(given);
  const {
    scope,
    strict,
    precision = defaults.precision,
    reproducible = defaults.reproducible,
  } = given;
  if (scope != null && typeof scope !== 'object') {
    throw createError('ERR_SETTING', `scope must be an object, not ${describe(scope)}`);
  }
  return new CompiledFunction(inspect.originalOf(fn), {
    session,
    scope: /** @type {Record<string, unknown> | undefined} */ (scope ?? undefined),
    isStrict: Boolean(flag(strict ?? false, 'strict')),
    arithmetic: {
      double: (checkSetting('precision', precision) ?? 'double') === 'double',
      reproducible: Boolean(checkSetting('reproducible', reproducible)),
    },
    family: new WeakMap(),
  }).callable;
}

/**
 * Calls in one class have arrays and whole numbers of about the same total size.
 * @param {unknown[]} args
 */
function sizeClass(args) {
  let size = 0;
  for (let i = 0; i < args.length; i++) {
    const value = args[i];
    if (typeof value === 'number') size += (value | 0) === value && value > 0 ? value : 0;
    else if (typeof value === 'object') size += inspect.lengthOf(value) ?? 0;
  }
  return Math.clz32(Math.min(size, 2 ** 31) | 15);
}

/**
 * Only a plain function shows whether it is strict code.
 * @param {Function} fn
 */
function strictnessOf(fn) {
  if (!Object.hasOwn(fn, 'prototype')) return undefined;
  try {
    return (void fn.caller, false);
  } catch {
    return true;
  }
}

export class CompiledFunction {
  /** @type {CompiledLoop[]} */
  loops = [];
  /** @type {Obstacle | undefined} why the latest call could not go to the copy */
  obstacle;
  /** @type {Habit | import('./visit.js').Launched | undefined} of the latest call */
  latest;
  /** @type {Map<string, CompiledFunction>} outside functions that it calls, and that have loops */
  helpers = new Map();
  /** @type {(Habit | undefined)[]} */
  habits = Array.from({ length: 33 });
  /** @type {Outline | Obstacle | undefined} */
  #outline;
  /** @type {Map<string, Function>} */
  #factories = new Map();
  /** @type {Promise<void> | undefined} */
  #lastExec;
  #settings;

  /**
   * @param {Function} fn
   * @param {object} settings
   * @param {import('../session.js').Session} settings.session
   * @param {Record<string, unknown> | undefined} settings.scope
   * @param {boolean} settings.isStrict
   * @param {{ double: boolean, reproducible: boolean }} settings.arithmetic
   * @param {WeakMap<Function, CompiledFunction>} settings.family the helpers, and theirs
   */
  constructor(fn, settings) {
    this.fn = fn;
    this.#settings = settings;
    this.session = settings.session;
    this.scope = settings.scope;
    this.isStrict = settings.isStrict;
    this.arithmetic = settings.arithmetic;
    this.source = inspect.sourceOf(fn);
    const name = inspect.memberOf(fn, 'name');
    this.name = (typeof name === 'string' && name) || 'function';
    this.callable = this.#makeCallable();
  }

  #makeCallable() {
    const [state, { fn, habits }] = [this, this];
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    const compiled = function (...args) {
      if (new.target) return Reflect.construct(fn, args, new.target === compiled ? fn : new.target);
      if (calls.ofFunctions) return calls.ofFunctions(state, this, args);
      const habit = habits[sizeClass(args)];
      if (habit === undefined || --habit.rest < 0 || habit.rest % TIMED_EVERY === 1) {
        return state.call(this, args);
      }
      state.latest = habit;
      return Reflect.apply(fn, this, args);
    };
    inspect.standsFor(compiled, fn);
    return Object.defineProperties(compiled, {
      name: { value: inspect.memberOf(fn, 'name') },
      length: { value: inspect.memberOf(fn, 'length') },
      prototype: { value: inspect.memberOf(fn, 'prototype') },
      lastRun: { get: () => state.lastRun() },
      explain: { value: () => explainFunction(state) },
      exec: { value: (/** @type {unknown[]} */ ...args) => state.exec(args) },
    });
  }

  /**
   * @param {unknown} self
   * @param {unknown[]} args
   */
  call(self, args) {
    const habit = this.#habitFor(args);
    if (habit.rest >= 0) return this.#callItself(habit, self, args);
    const { comparison } = habit;
    if (comparison && comparison.next() === comparison.js) {
      const { js, engine } = comparison;
      habit.why = () =>
        comparison.leader === engine
          ? 'this call was a trial'
          : comparison.timed === js
            ? `it is being timed against its compiled form`
            : `it takes ${formatTime(js.ms)}, and ${formatTime(engine.ms)} when compiled`;
      return this.#callItself(habit, self, args);
    }
    const start = performance.now();
    const { visit, copy } = this.#open(habit, self, args, false);
    if (!copy) return Reflect.apply(this.fn, self, args);
    const opened = performance.now();
    try {
      return Reflect.apply(copy, self, args);
    } finally {
      visit.leave();
      this.#review(habit, visit, performance.now() - opened, opened - start);
    }
  }

  /**
   * Calls run one after another, so that each sees what the one before has written.
   * @param {unknown[]} args
   */
  exec(args) {
    const run = async () => {
      /** @type {Habit} */
      const habit = { ...this.#habitFor(args) };
      const { visit, copy } = this.#open(habit, undefined, args, true);
      const result = await (copy ?? this.fn)(...args);
      if (copy) this.#review(habit, visit, 0, 0);
      return result;
    };
    const done = this.#lastExec ? this.#lastExec.then(run) : run();
    const forget = () => {
      if (this.#lastExec === ended) this.#lastExec = undefined;
    };
    const ended = (this.#lastExec = done.then(forget, forget));
    return done;
  }

  /** Where calls like the latest usually run, which a trial of the other way does not change. */
  usualRun() {
    const { latest } = this;
    if (!latest || !('why' in latest) || latest.rest >= 0) return this.lastRun();
    const { comparison, launched } = latest;
    return this.lastRun((comparison?.leader === comparison?.engine && launched) || latest);
  }

  /** @returns {Run | null} */
  lastRun(latest = this.latest) {
    if (!latest) return null;
    if ('why' in latest) {
      const reason = `It ran as JavaScript, because ${latest.why()}.`;
      return { backend: 'js', device: JS_DEVICE.name, reason, bytesCopied: 0 };
    }
    const run = /** @type {Run} */ (latest.largest?.kernel.lastRun());
    return { ...run, bytesCopied: run.bytesCopied + latest.bytesCopied };
  }

  /**
   * Under `strict`, refuses a loop that is about to run as JavaScript, with nothing compiled within it.
   * @param {CompiledLoop} loop
   */
  checkStrict(loop) {
    if (!this.isStrict || loop.inner.some((id) => !this.loops[id].candidate.obstacle)) return;
    throw strictError(/** @type {Obstacle} */ (loop.obstacle), loop.candidate);
  }

  /** The function's outline, or what rules one out. */
  outline() {
    if (this.#outline) return this.#outline;
    let parsed;
    try {
      parsed = parseAsWritten(this.source);
    } catch {
      return (this.#outline = new Obstacle('it has no source that can stand alone'));
    }
    try {
      const outline = new Outline(parsed);
      const { candidates } = outline;
      this.loops = candidates.map((candidate) => new CompiledLoop(candidate, candidates, this));
      return (this.#outline = outline.obstacle ?? outline);
    } catch (error) {
      return (this.#outline = asObstacle(error));
    }
  }

  /**
   * A function that this one calls, with the same settings.
   * @param {Function} fn
   */
  relative(fn) {
    const { family } = this.#settings;
    if (!family.has(fn))
      family.set(fn, new CompiledFunction(fn, { ...this.#settings, isStrict: false }));
    return /** @type {CompiledFunction} */ (family.get(fn));
  }

  /** @param {unknown[]} args */
  #habitFor(args) {
    return (this.habits[sizeClass(args)] ??= {
      rest: -1,
      longest: 0,
      scale: 1,
      isSmall: false,
      why: () => '',
    });
  }

  /**
   * @param {Habit} habit
   * @param {unknown} self
   * @param {unknown[]} args
   */
  #callItself(habit, self, args) {
    const { comparison, rest } = habit;
    this.latest = habit;
    const start = performance.now();
    const result = Reflect.apply(this.fn, self, args);
    const ms = performance.now() - start;
    if (rest >= 0) {
      if (habit.isSmall && ms > SLOW_MS) habit.rest = -1;
    } else if (comparison) {
      comparison.record(comparison.js, ms, 1);
      if (comparison.timed === null && comparison.leader === comparison.js) {
        habit.rest = comparison.takeCredit(LONGEST_REST);
      }
    }
    return result;
  }

  /**
   * Makes the copy for one call, if there can be one.
   * @param {Habit} habit
   * @param {unknown} self
   * @param {unknown[]} args
   * @param {boolean} isAsync
   * @returns {{ visit: Visit, copy?: Function }}
   */
  #open(habit, self, args, isAsync) {
    const outline = this.outline();
    const isForced = this.isStrict || this.session.placement === 'pinned';
    const visit = new Visit(this, [self, ...args], isForced ? Infinity : habit.scale);
    let copy;
    try {
      copy = outline instanceof Obstacle ? outline : this.#makeCopy(outline, visit, isAsync);
    } catch (error) {
      if (this.isStrict) throw error;
      copy = asObstacle(error);
    }
    this.obstacle = copy instanceof Obstacle ? copy : undefined;
    for (const helper of this.helpers.values()) helper.latest = undefined;
    if (!(copy instanceof Obstacle)) return { visit, copy };
    if (this.isStrict) throw strictError(copy);
    this.#rest(habit, () => because(copy));
    if (copy === outline) habit.rest = ENDLESS_CREDIT;
    return { visit };
  }

  /**
   * @param {Outline} outline
   * @param {Visit} visit
   * @param {boolean} isAsync
   * @returns {Function | Obstacle}
   */
  #makeCopy(outline, visit, isAsync) {
    const { fn, session, loops } = this;
    if (session.placement === 'js') return new Obstacle(session.whyJs);
    const outside = this.#readOutside(outline, visit);
    if (outside instanceof Obstacle) return outside;
    for (const loop of loops) if (loop.candidate.obstacle) this.checkStrict(loop);
    if (this.helpers.size === 0 && loops.every(({ candidate }) => candidate.obstacle)) {
      return loops[0]?.obstacle ?? outline.whyNoLoop();
    }
    const isStrict = strictnessOf(fn);
    if (isStrict === undefined) {
      const mayDiffer =
        outline.dependsOnStrictness(inspect.isObject(visit.roots[0])) ||
        (outline.assignedKeys.size > 0 && reachesReadOnly(visit.roots, outline.assignedKeys));
      if (mayDiffer) return new Obstacle('what it does depends on whether it is strict code');
    }
    const names = [...outside.keys()];
    const key = `${isAsync} ${names}`;
    let factory = this.#factories.get(key);
    try {
      factory ??= createFunction(
        ...outline.factory(names, { isStrict: isStrict ?? true, isAsync }),
      );
    } catch (error) {
      return new Obstacle(`it could not be copied (${Object(error).message})`);
    }
    this.#factories.set(key, factory);
    return factory(visit, ...outside.values());
  }

  /**
   * @param {Outline} outline
   * @param {Visit} visit
   * @returns {Map<string, unknown> | Obstacle} the values of the outside names that are not global
   */
  #readOutside(outline, visit) {
    const values = new Map();
    const bindings = outline.outside.filter(({ name }) => {
      values.set(name, visit.outside.lookUp(this.fn, name));
      return values.get(name) !== GLOBAL || !values.delete(name);
    });
    const names = outline.outside.map(({ name }) => name);
    visit.roots.push(...objectsNamed(this.fn, names, visit.outside));
    for (const binding of bindings) {
      const { name, reads, writes } = binding;
      const value = values.get(name);
      const place = { parsed: outline.parsed, start: (reads[0] ?? writes[0]).start };
      const obstacle = outline.whyLive(binding);
      if (obstacle) return obstacle;
      if (value === UNKNOWN)
        return new Obstacle(
          `${name} is from outside: add { scope: { ${name} } } to the settings`,
          place,
        );
      if (!visit.outside.isGiven(name) && visit.mayAssign(name)) {
        return new Obstacle(
          `code that it can reach may change the outside variable ${name}; if none does, give that in scope`,
          place,
        );
      }
      const helper =
        typeof value === 'function' && outline.onlyCalls(binding) && this.#helperFor(value);
      if (helper) values.set(name, helper.callable);
      if (helper) this.helpers.set(name, helper);
      else this.helpers.delete(name);
    }
    return values;
  }

  /** @param {Function} fn one that this function calls */
  #helperFor(fn) {
    const original = inspect.originalOf(fn);
    // One that is compiled already has its own settings.
    if (original !== fn || original === this.fn) return undefined;
    const helper = this.relative(fn);
    const hasLoops =
      helper.outline() instanceof Outline &&
      helper.loops.some(({ candidate }) => !candidate.obstacle);
    return hasLoops ? helper : undefined;
  }

  /**
   * @param {Habit} habit
   * @param {Visit} visit
   * @param {number} ms that the copy ran for
   * @param {number} openingMs that it took to make
   */
  #review(habit, visit, ms, openingMs) {
    for (const { latest } of this.helpers.values())
      if (latest && 'largest' in latest) visit.include(latest);
    const { jsMs, tickMs } = platform.costs;
    if (visit.largest) {
      this.latest = habit.launched = visit.summary();
      habit.longest = 0;
      habit.isSmall = false;
      if (this.isStrict || this.session.placement === 'pinned') return;
      const guess = visit.operations * habit.scale * jsMs;
      habit.comparison ??= new Comparison(guess, guess / 2 + visit.outside.ms, {
        ...TRIALS,
        tickMs,
      });
      return habit.comparison.record(habit.comparison.engine, openingMs + ms, 1);
    }
    habit.launched = undefined;
    const { loop, obstacle = visit.isPaying ? UNPAID : TOO_SMALL } = visit.declined ?? {};
    this.#rest(habit, () => because(obstacle, loop?.candidate));
    habit.isSmall = !visit.declined;
    // What the source does not show, such as a helper's loop, may be most of the work.
    const shortfall = ms / (visit.declinedOperations * platform.costs.coldJsMs);
    const isUnderrated = habit.scale === 1 && ms > SLOW_MS && shortfall > 1 && shortfall < Infinity;
    if (isUnderrated) habit.scale = ms / (visit.declinedOperations * jsMs);
    if (visit.isPaying || isUnderrated || this.isStrict || this.session.placement === 'pinned') {
      Object.assign(habit, { rest: -1, longest: 0 });
    }
  }

  /**
   * @param {Habit} habit
   * @param {() => string} why
   */
  #rest(habit, why) {
    habit.rest = habit.longest = Math.min(4 * habit.longest + 3, LONGEST_REST);
    habit.why = why;
    this.latest = habit;
  }
}
