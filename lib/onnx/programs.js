// A session's programs, and the cheapest way to the one that a run needs: it is at hand, or it is
// another one resized, or the graph is lowered again.

import { copyArray } from '../core/elements.js';
import { runAtOnce } from '../core/event-loop.js';
import { Tape, equal, isOpen, traced } from '../ops/strided/sizes.js';
import { Drafts } from './drafts.js';
import { Lowering, feedOf } from './lower.js';
import { Program } from './program.js';
import { Weights } from './weights.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('./feeds.js').Feed} Feed */

const PROGRAMS_KEPT = 16;
/** Strided layers may need one for each remainder of a width. */
const TEMPLATES_KEPT = 8;
/** After so many in a row, a model is taken to need its sizes. */
const MOST_FAILURES = 2;

/** How far a run has got through the parts of its graph. */
export class Route {
  /** @type {{ program: Program, feeds: Feed[], results: NumberArray[] }[]} */
  parts = [];

  /** @param {Feed[]} given */
  constructor(given) {
    this.given = given;
    /** Those, and then each part's results. */
    this.feeds = given;
  }

  /** Before waiting for a part, since later ones must see the inputs as they are now. */
  keepInputs() {
    if (this.parts.length > 0) return;
    this.given = this.feeds = this.given.map((feed) => ({ ...feed, array: copyArray(feed.array) }));
  }

  /** @type {(program: Program, results: NumberArray[]) => void} */
  pass(program, results) {
    this.parts.push({ program, feeds: this.feeds, results });
    this.feeds = [...this.feeds, ...results.map(feedOf)];
  }
}

/** @type {(list: Program[], program: Program, most: number) => void} */
function keep(list, program, most) {
  list.push(program);
  if (list.length > most) list.shift()?.destroy();
}

export class Programs {
  /** @type {Program[]} the most recently used last */
  #programs = [];
  /** @type {Program[]} those with open sizes, likewise */
  #templates = [];
  /** @type {Map<string, { first: number, hasChanged: boolean }>} by input and axis */
  #lengths = new Map();
  /** Of templates, for inputs that then ran: a bad input says nothing about the model. */
  #failures = 0;
  #hasJustFailed = false;
  #made = 0;
  /** @type {import('./model.js').Model} */
  #model;
  #weights;
  #drafts;

  /**
   * @param {import('./model.js').Model} model
   * @param {import('../api/gpu.js').BaseGPU} gpu
   */
  constructor(model, gpu) {
    this.#model = model;
    this.#weights = new Weights(gpu);
    this.#drafts = new Drafts(gpu);
  }

  /**
   * Makes a program before any run.
   * @param {import('./lower.js').Feed[]} feeds without values
   */
  *prepare(feeds) {
    const route = new Route(/** @type {Feed[]} */ (feeds));
    this.#add(yield* this.#lower(route, false), route);
  }

  /**
   * The program to run next. Parts that have to be made first are run at once, and join the route.
   * @param {Route} route
   */
  next(route) {
    const programs = this.#programs;
    const after = route.parts.at(-1)?.program.id;
    const at = programs.findLastIndex((each) => each.after === after && each.suits(route.feeds));
    const found = programs[at];
    if (found && !found.isWorthReplacing) {
      programs.push(...programs.splice(at, 1));
      return found;
    }
    const isDraft = !found && programs.length > 0;
    this.#hasJustFailed = false;
    const resized = route.parts.length === 0 && !found ? this.#resized(route.given) : null;
    const program = resized ?? runAtOnce(this.#lower(route, isDraft));
    if (this.#hasJustFailed) this.#failures++;
    if (programs.includes(found)) programs.splice(programs.indexOf(found), 1)[0].destroy();
    return this.#add(program, route);
  }

  /** @param {Program} program */
  has(program) {
    return this.#programs.includes(program);
  }

  destroy() {
    for (const program of [...this.#programs.splice(0), ...this.#templates.splice(0)]) {
      program.destroy();
    }
  }

  /** @type {(program: Program, route: Route) => Program} */
  #add(program, route) {
    program.id = this.#made++;
    program.after = route.parts.at(-1)?.program.id;
    keep(this.#programs, program, PROGRAMS_KEPT);
    return program;
  }

  /** @param {Feed[]} feeds */
  #resized(feeds) {
    const templates = this.#templates;
    for (let at = templates.length - 1; at >= 0; at--) {
      const program = templates[at].resized(feeds);
      if (!program) continue;
      templates.push(...templates.splice(at, 1));
      return program;
    }
    const template = this.#template(feeds);
    if (!template) return null;
    keep(templates, template, TEMPLATES_KEPT);
    return template.resized(feeds);
  }

  /**
   * A program that leaves open each length that has ever changed.
   * @param {Feed[]} feeds
   */
  #template(feeds) {
    if (this.#failures >= MOST_FAILURES) return null;
    const tape = new Tape(feeds.flatMap(({ dims }) => dims));
    const open = this.#opened(feeds, tape);
    if (!open.some(({ dims }) => dims.some(isOpen))) return null;
    const means = { weights: this.#weights, drafts: this.#drafts, isDraft: true };
    try {
      const template = runAtOnce(finish(new Lowering(this.#model, open, { tape }), means));
      if (template.plan.isResizable) {
        this.#failures = 0;
        return template;
      }
      template.destroy();
    } catch {
      // With plain sizes it will work, or fail with a message that gives them.
    }
    this.#hasJustFailed = true;
    return null;
  }

  /** @type {(feeds: Feed[], tape: Tape) => Feed[]} */
  #opened(feeds, tape) {
    const lengths = [...tape.lengths];
    /** @type {Map<string, number>} axes that the model names alike share a size */
    const named = new Map();
    return feeds.map((feed, i) => {
      const dims = lengths.splice(0, feed.dims.length).map((length, axis) => {
        const place = `${axis} ${feed.name}`;
        const seen = this.#lengths.get(place) ?? { first: traced(length), hasChanged: false };
        this.#lengths.set(place, seen);
        seen.hasChanged ||= seen.first !== traced(length);
        if (!seen.hasChanged) return Number(length);
        const name = String(this.#model.inputs[i]?.shape?.[axis] || place);
        const twin = named.get(name) ?? length;
        named.set(name, twin);
        return equal(twin, length) ? twin : length;
      });
      return { ...feed, dims };
    });
  }

  /**
   * @param {Route} route
   * @param {boolean} isDraft
   */
  *#lower(route, isDraft) {
    const drafts = isDraft ? this.#drafts : this.#drafts.forExactPlan();
    const means = { weights: this.#weights, drafts, isDraft };
    let passed = 0;
    /** @param {import('../ops/strided/view.js').Data[]} results */
    const runPart = (results) => {
      if (passed === route.parts.length) {
        const program = this.#add(runAtOnce(Program.make(lowering, results, null, means)), route);
        route.pass(program, program.runNow(route.feeds));
      }
      return route.parts[passed++].results;
    };
    /** @type {Lowering} */
    const lowering = new Lowering(this.#model, route.given, { runPart });
    return yield* finish(lowering, means);
  }
}

/**
 * The last part, or the only one.
 * @param {Lowering} lowering
 * @param {import('./program.js').Means} means
 */
function* finish(lowering, means) {
  const values = yield* lowering.lower();
  const outputs = values.map(({ type, view }) => ({ type, dims: view.dims }));
  const results = values.map(({ view }) => view.data);
  return yield* Program.make(lowering, results, outputs, means);
}
