// Differentiates one launch in reverse. The result is the source of other kernels, which then go
// through the whole compiler as a user's do.
//
//   1. A sweep of each thread stores the adjoints that would be costly to compute more than once.
//   2. Gathers add up the adjoints of affine loads, with a thread for each element.
//   3. Scatters add those of the other loads, and those of the border's threads.

import { createError } from '../../core/errors.js';
import { product } from '../../core/shape.js';
import { Carried } from '../graph/node.js';
import { excerpt } from '../messages.js';
import { memberName, nodesIn } from '../transpiled/tree.js';
import { Code } from './code.js';
import { digitsOf } from './digits.js';
import { Forward } from './forward.js';
import { Gather, unpack } from './gather.js';
import { Sweep, gated } from './reverse.js';
import { Space, print } from './space.js';
import { Survey, groupBy, isStore, loopsAround } from './survey.js';

/** @typedef {import('../graph/node.js').Access} Access */
/** @typedef {import('../graph/node.js').Loop} Loop */
/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./gather.js').Site} Site */
/** @typedef {import('./survey.js').Subject} Subject */

/**
 * A kernel whose arrays are flat and go by name: `a` and `p` are the launch's own arguments, `g` the
 * adjoints of its outputs and `r` its kept results, each with its number.
 * @typedef {object} Kernel
 * @property {string} source
 * @property {string[]} args
 * @property {string[]} results what it returns, and what it passes to `out1`, `out2`...
 * @property {number[]} output
 * @property {number[]} [threads]
 * @property {boolean} [givesWords] rather than adjoints
 */

/**
 * Elements of a kernel's result that are to be added to an argument's adjoint. They may stick out.
 * @typedef {{ argument: number, start: number, name: string, from: number, length: number }} Part
 */

/** Beyond this many elements, adjoints are scattered rather than stored. */
const MOST_STORED = 2 ** 24;
const MOST_OUTPUTS = 8;
/** A gather that visits so many points for each real one is no faster than a scatter. */
const MOST_WASTE = 16;
/** The statements that are worth one more load. */
const SLACK = 2;

const SIGNED = new Set(['add', 'sub', 'neg', 'number']);

/**
 * Whether a point is cheap enough to be visited once for each of its loads.
 * @param {ReturnType<Code['finish']>} work
 * @param {Site[]} sites
 */
const isLight = ({ isCostly, hasLoops, cost }, sites) =>
  !isCostly && !hasLoops && cost <= 3 * sites.length + 8;

export class Derivative {
  /** @type {Kernel[]} in order */
  kernels = [];
  /** @type {Part[]} */
  parts = [];
  /** @type {{ argument: number, kernel: Kernel }[]} to be run last, each into its argument's adjoint */
  additions = [];
  /** @type {Map<string, Int32Array>} */
  tables = new Map();
  /** @type {number[]} the results that the launch itself is to store, as in `Signature.kept` */
  kept = [];

  /** @type {Map<Node, { name: string, offset: number, loops: Loop[] }>} */
  #stored = new Map();
  /** @type {Node[]} */
  #scattered = [];
  #survey;
  #space;

  /** @param {Subject} subject */
  constructor(subject) {
    const survey = (this.#survey = new Survey(subject));
    const { sites, signature } = survey;
    /** What the arrays that are no arguments are bound to, by name. */
    this.arrays = survey.arrays;
    this.isDouble = Boolean(signature.double);
    /** Whether `w0` says which elements of the output are overwritten, by being not 0 there. */
    this.overwrites = Boolean(signature.scatter) && survey.stores.some(({ op }) => op === 'store');
    const indices = sites.map(({ args }) => args[0]);
    this.#space = new Space(survey, indices, [...new Set(sites.flatMap(loopsAround))]);

    if (this.overwrites) this.#findLastStores();
    const byLoop = groupBy(sites, (load) => loopsAround(load).at(-1));
    const jobs = [...byLoop.values()].flatMap((loads) => this.#plan(loads));
    this.#store();
    for (const { gather, cut } of jobs) this.#gather(gather, cut);
    this.#scatter(this.#scattered);
    const border = this.#space.border();
    if (border.length === 0) return;
    this.tables.set('b0', border);
    const gathered = sites.filter((load) => !this.#scattered.includes(load));
    this.#scatter(gathered, border.length);
  }

  /**
   * Decides how the loads of one loop, or those outside all, get their adjoints.
   * @param {Node[]} loads
   * @returns {{ gather: Gather, cut: Node[] }[]}
   */
  #plan(loads) {
    const space = this.#space;
    const loops = loopsAround(loads[0]);
    const isBounded = loops.every((loop) => space.variablesOf(loop));
    /** @type {Site[]} */
    const sites = loads.flatMap((load) => {
      const index = isBounded && space.formOf(load.args[0]);
      if (!index) return (this.#scattered.push(load), []);
      const digits = digitsOf(index, space.guardsOf(load));
      return { load, argument: argumentOf(load), constant: index.constant, digits, loops };
    });
    if (sites.length === 0) return [];
    const groups = [
      ...groupBy(sites, ({ digits }) =>
        digits.map(({ stride, form }) => `${stride} ${print(form)}`).join(),
      ).values(),
    ];
    /** @param {boolean} mayShift */
    const gathers = (mayShift) => groups.map((group) => new Gather(space, group, mayShift));

    const affine = sites.map(({ load }) => load);
    const route =
      loops.every((loop) => this.#survey.isParallel(loop)) && this.#findCut(affine, loops);
    let chosen = gathers(!route || isLight(route, sites));
    let cut = route ? route.cut : undefined;
    // Outside all loops, one sweep that stores adjoints is better than several costly ones.
    // So it is for a stencil, whose loads would each get an output of their own.
    const [{ summed, clusters }, another] = chosen;
    const sweepsOnce =
      !another && summed.length === 0 && clusters.length === gathers(true)[0].clusters.length;
    if (route && loops.length === 0 && !isLight(route, sites) && !sweepsOnce) {
      const sums = [...new Set(affine.map((load) => this.#sumAround(load)))];
      cut = isLight(this.#measure(affine, loops, sums), sites) ? sums : undefined;
      chosen = gathers(true);
    }
    return chosen.flatMap((gather) => {
      const own = gather.clusters.flatMap(({ members }) => members.map(({ site }) => site.load));
      if (gather.threads === 0) return [];
      if (gather.waste <= MOST_WASTE && this.#reserve(cut ?? own))
        return { gather, cut: cut ?? [] };
      this.#scattered.push(...own);
      return [];
    });
  }

  /**
   * Finds the outermost loop from whose sums' adjoints those of some loads follow cheaply.
   * @param {Node[]} loads
   * @param {Loop[]} loops around them
   */
  #findCut(loads, loops) {
    const survey = this.#survey;
    const cuts = [[], ...loops.map((loop) => loop.carried.filter((one) => survey.active.has(one)))];
    const routes = cuts.map((cut) => this.#measure(loads, loops, cut));
    const usable = routes.filter(
      ({ repeatsLoops, cut }) => !repeatsLoops && this.#sizeOf(cut) <= MOST_STORED,
    );
    const least = Math.min(...usable.map(({ cost }) => cost));
    return usable.find(({ cost }) => cost <= least + SLACK);
  }

  /**
   * The work of finding some loads' adjoints at one point, from those of other nodes.
   * @param {Node[]} loads
   * @param {Loop[]} loops
   * @param {Node[]} cut
   */
  #measure(loads, loops, cut) {
    const code = new Code();
    new Sweep(this.#survey, code).run({
      pins: new Map(loops.map((loop) => [loop, 'pin0'])),
      given: new Map(cut.map((node) => [node, 'given0'])),
      sink: (node, adjoint) => void (loads.includes(node) && code.effect(gated(adjoint))),
    });
    return { cut, ...code.finish() };
  }

  /**
   * The largest weighted sum that a load goes into, and into nothing else. The loads of a stencil
   * share one, so that only its adjoint has to be stored.
   * @param {Node} node
   * @returns {Node}
   */
  #sumAround(node) {
    const { users, active } = this.#survey;
    const [user, another] = users.get(node) ?? [];
    if (!user || another || user.block !== node.block || !active.has(user)) return node;
    const isScaled = user.args.some(({ isConstant }) => isConstant);
    const isLinear =
      SIGNED.has(user.op) || (isScaled && (user.op === 'mul' || user.op === 'select'));
    return isLinear ? this.#sumAround(user) : node;
  }

  /** @param {Node} node */
  #loopsOf(node) {
    return node instanceof Carried ? loopsAround(node).slice(0, -1) : loopsAround(node);
  }

  /** @param {Loop} loop */
  #iterationsOf(loop) {
    return product(this.#space.variablesOf(loop)?.map(({ count }) => count) ?? []);
  }

  /**
   * The elements that it takes to store some adjoints. One for each thread is always allowed.
   * @param {Node[]} nodes
   */
  #sizeOf(nodes) {
    const inLoops = nodes.map((node) => this.#loopsOf(node)).filter((loops) => loops.length > 0);
    const each = inLoops.map((loops) => product(loops.map((loop) => this.#iterationsOf(loop))));
    return each.reduce((sum, size) => sum + size, 0) * product(this.#survey.threads);
  }

  /**
   * @param {Node[]} nodes
   * @returns {boolean} whether there is room to store their adjoints
   */
  #reserve(nodes) {
    const fresh = nodes.filter((node) => !this.#stored.has(node));
    if (this.#sizeOf([...this.#stored.keys(), ...fresh]) > MOST_STORED) return false;
    for (const node of fresh)
      this.#stored.set(node, { name: '', offset: 0, loops: this.#loopsOf(node) });
    return true;
  }

  /**
   * @param {Node} node
   * @param {string} cell
   * @param {(loop: Loop) => string} iterationOf
   */
  #indexOf(node, cell, iterationOf) {
    const { offset, loops } = Object(this.#stored.get(node));
    let [index, step] = [offset ? `${cell} + ${offset}` : cell, product(this.#survey.threads)];
    for (const loop of loops) {
      index += ` + (${iterationOf(loop)}) * ${step}`;
      step *= this.#iterationsOf(loop);
    }
    return index;
  }

  /** @param {number} [border] how many threads `b0` lists, if only those are to run */
  #begin(border) {
    const code = new Code();
    const { threads } = this.#survey;
    if (border)
      unpack(
        code,
        'b0[this.thread.x]',
        threads.map((count, axis) => ({ name: `t${axis}`, first: 0, count })),
      );
    else for (const axis of [0, 1, 2]) code.constant(`this.thread.${'xyz'[axis]}`, `t${axis}`);
    return {
      code,
      threads: border ? [border] : threads.slice(0, this.#survey.signature.dimensions),
    };
  }

  /** The sweep that stores adjoints: as the outputs of a kernel map, or else side by side in one. */
  #store() {
    const stored = this.#stored;
    if (stored.size === 0) return;
    const { code, threads } = this.#begin();
    const sweep = new Sweep(this.#survey, code);
    const isMap =
      stored.size <= MOST_OUTPUTS && [...stored.values()].every(({ loops }) => loops.length === 0);
    const totals = new Map([...stored.keys()].map((node) => [node, code.variable('0')]));
    let size = 0;
    for (const [k, [node, place]] of [...stored].entries()) {
      Object.assign(place, isMap ? { name: `s${k}` } : { name: 's0', offset: size });
      size += this.#sizeOf([node]) || product(threads);
    }
    sweep.run({
      sink: (node, adjoint) => {
        const place = stored.get(node);
        if (!place) return;
        if (isMap) return code.assign(String(totals.get(node)), gated(adjoint));
        /** @param {Loop} loop */
        const iterationOf = (loop) => String(sweep.iterations.get(loop));
        // A thread of the border may take more iterations than there is room for.
        const fits = place.loops.map(
          (loop) => `${iterationOf(loop)} < ${this.#iterationsOf(loop)}`,
        );
        const index = this.#indexOf(node, sweep.cell, iterationOf);
        code.branch(fits.join(' && '), () =>
          code.effect(`this.store(${index}, ${gated(adjoint)});`),
        );
      },
    });
    const results = [...new Set([...stored.values()].map(({ name }) => name))];
    const sizes = isMap
      ? { output: threads, totals: [...totals.values()] }
      : { output: [size], threads };
    this.kernels.push(this.#finish('sweep', { code, ...sizes }, results));
  }

  /**
   * @param {Gather} gather
   * @param {Node[]} cut
   */
  #gather(gather, cut) {
    const [width, height] = this.#survey.threads;
    /** @param {Node} node */
    const storedOf = (node) => {
      const place = this.#stored.get(node);
      const cell = `(t2 * ${height} + t1) * ${width} + t0`;
      return (
        place &&
        `+${place.name}[${this.#indexOf(node, cell, (loop) => print(Object(this.#space.positionOf(loop))))}]`
      );
    };
    const { clusters } = gather;
    for (let first = 0; first < clusters.length; first += MOST_OUTPUTS) {
      const some = clusters.slice(first, first + MOST_OUTPUTS);
      const written = gather.write(storedOf, cut);
      written.totals = written.totals.slice(first, first + MOST_OUTPUTS);
      const names = some.map((_, k) => `e${this.parts.length + k}`);
      this.kernels.push(this.#finish('gather', written, names));
      some.forEach((cluster, k) => {
        const { isDense, start } = gather.placeOf(cluster);
        const placing = isDense ? undefined : gather.writePlacing(names[k]);
        const name = placing ? `e${names[k]}` : names[k];
        if (placing) this.kernels.push(this.#finish('place', placing, [name]));
        const length = placing ? placing.output[0] : gather.threads;
        this.parts.push({ argument: cluster.argument, start, name, from: 0, length });
      });
    }
  }

  /**
   * One argument's loads add straight to its adjoint. Those of several add to one array for them all.
   * @param {Node[]} loads
   * @param {number} [border]
   */
  #scatter(loads, border) {
    if (loads.length === 0) return;
    const survey = this.#survey;
    if (survey.signature.reproducible) {
      const { label } = /** @type {Access} */ (loads[0]).array;
      const position = /\d+$/.exec(survey.arrayOf(/** @type {Access} */ (loads[0])))?.[0];
      const name = survey.parsed.parameters[Number(position)];
      throw this.#refusal(
        `The gradient of the ${label} is a scatter, which is added in no fixed order and so is not reproducible`,
        (node) => node.type === 'MemberExpression' && node.object.name === name,
      );
    }
    const { code, threads } = this.#begin(border);
    const sweep = new Sweep(survey, code);
    const name = border ? 'f0' : 'f1';
    let size = 0;
    const parts = [...new Set(loads.map(argumentOf))].map((argument) => {
      const length = Number(survey.subject.lengths.get(argument));
      return { argument, start: 0, name, from: (size += length) - length, length };
    });
    sweep.run({
      sink(node, { value, gates }) {
        const part =
          loads.includes(node) && parts.find(({ argument }) => argument === argumentOf(node));
        if (!part) return;
        const index = sweep.number(node.args[0]);
        const tests = parts.length > 1 ? [...gates, `$within(${index}, ${part.length})`] : gates;
        code.branch(tests.join(' && '), () =>
          code.effect(`this.atomicAdd(${index} + ${part.from}, ${value});`),
        );
      },
    });
    const kernel = this.#finish('scatter', { code, output: [size], threads }, [name]);
    if (parts.length === 1)
      return void this.additions.push({ argument: parts[0].argument, kernel });
    this.kernels.push(kernel);
    this.parts.push(...parts);
  }

  /** Only the last store to an element has an effect. This runs them again, to mark which that is. */
  #findLastStores() {
    const survey = this.#survey;
    if (survey.stores.some(({ op }) => op === 'atomic_add')) {
      const problem =
        'A kernel that has both this.store and this.atomicAdd cannot be differentiated';
      throw this.#refusal(problem, (node) => memberName(node) === 'atomicAdd');
    }
    const { code, threads } = this.#begin();
    const forward = new Forward(survey, code);
    forward.onStore = (store) => {
      if (isStore(store))
        code.effect(`this.store(${forward.number(store.args[0])}, ${forward.ticketOf(store)});`);
    };
    forward.write(survey.graph.root.nodes, false);
    const output = [
      product([0, 1, 2].map((axis) => survey.subject.sizes.exactly({ from: 'output', axis }))),
    ];
    this.kernels.push({
      ...this.#finish('mark', { code, output, threads }, ['w0']),
      givesWords: true,
    });
  }

  /**
   * @param {string} problem
   * @param {(node: any) => boolean} isCause
   */
  #refusal(problem, isCause) {
    const { node, source, offset } = this.#survey.parsed;
    const { start } = nodesIn(node).find(isCause) ?? node;
    return createError('ERR_KERNEL_UNSUPPORTED', problem + excerpt(source, start - offset));
  }

  /**
   * @param {string} name
   * @param {{ code: Code, output: number[], threads?: number[], totals?: string[] }} written
   * @param {string[]} results
   * @returns {Kernel}
   */
  #finish(name, { code, output, threads, totals = [] }, results) {
    totals.slice(1).forEach((total, k) => code.effect(`out${k + 1}(${total});`));
    if (totals.length > 0) code.effect(`return ${totals[0]};`);
    const { text, names } = code.finish();
    const args = [...names].filter((used) => /^([apkgrswb]|e+)\d/.test(used)).sort();
    for (const kept of args.filter((arg) => arg[0] === 'r').map((arg) => Number(arg.slice(1)))) {
      if (!this.kept.includes(kept)) this.kept.push(kept);
    }
    return {
      source: `function ${name}(${args.join(', ')}) {\n${text}}`,
      args,
      results,
      output,
      threads,
    };
  }
}

/** @param {Node} load */
const argumentOf = (load) => Number(Object(load).array.source.index);
