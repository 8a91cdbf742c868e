// Times a kernel over a range of sizes on several devices, and finds where each starts to win.
import { GPU } from '../index.js';
import { flatten, shareWrong } from './compare.js';
import { measure } from './timing.js';

/**
 * @typedef {{ label: string, options: ConstructorParameters<typeof GPU>[0] }} Contender
 * @typedef {{ cells: number, ms: number, backend: string }} Point
 * @typedef {{ label: string, points: Point[], stopped?: string }} Curve
 * @typedef {{ label: string, fromCells: number }} Crossover
 * @typedef {{ name: string, curves: Curve[], crossovers: Crossover[] }} Sweep
 */

export const AUTOMATIC = 'automatic';

/** A device whose next size would take longer than this drops out. */
const LONGEST_CALL_MS = 1500;
/** Chaotic kernels take other branches in float32 here and there. */
const MOST_STRAY_CELLS = 0.02;
/** The lead changes hands only by more than noise. */
const MARGIN = 1.2;
/** Contenders take turns, so that a slow spell of the machine's does not fall on one alone. */
const ROUNDS = 3;

/**
 * @param {Curve[]} curves whose points are at the same sizes, though some may end early
 * @returns {Crossover[]}
 */
export function findCrossovers(curves) {
  /** @type {Crossover[]} */
  const crossovers = [];
  /** @type {Curve | undefined} */
  let leader;
  for (let i = 0; curves.some(({ points }) => points[i]); i++) {
    const [fastest] = curves
      .filter(({ points }) => points[i])
      .sort((a, b) => a.points[i].ms - b.points[i].ms);
    const held = leader?.points[i];
    if (held && held.ms <= MARGIN * fastest.points[i].ms) continue;
    const fromCells =
      leader && held ? crossing(leader.points, fastest.points, i) : fastest.points[i].cells;
    crossovers.push({ label: fastest.label, fromCells });
    leader = fastest;
  }
  return crossovers;
}

/**
 * Where two curves meet before their point `i`, taking each as straight on logarithmic axes.
 * @param {Point[]} loser
 * @param {Point[]} winner
 * @param {number} i
 */
function crossing(loser, winner, i) {
  const behind = Math.max(0, Math.log(winner[i - 1].ms / loser[i - 1].ms));
  const ahead = Math.log(loser[i].ms / winner[i].ms);
  const [from, to] = [winner[i - 1].cells, winner[i].cells];
  return Math.round(Number((from * (to / from) ** (behind / (behind + ahead))).toPrecision(2)));
}

/** @param {Point[]} points */
function nextWouldBeTooSlow(points) {
  if (points.length < 2) return false;
  const [before, last] = points.slice(-2).map(({ ms }) => ms);
  return last * Math.min(Math.max(last / before, 1), 16) > LONGEST_CALL_MS;
}

/**
 * Times a contender at one size. `again` times it once more, and the point keeps the best.
 *
 * @param {GPU} gpu
 * @param {string} source
 * @param {ReturnType<import('./kernel-file.js').Subject['at']>} problem
 * @param {number} budgetMs
 */
async function timePoint(gpu, source, { args, settings }, budgetMs) {
  const kernel = gpu.createKernel(source, { ...settings, pipeline: false });
  const cells = Object.values(settings.output).reduce((a, b) => a * b);
  const point = { cells, ms: Infinity, backend: '' };
  async function again() {
    const { ms, result } = await measure(() => kernel(...args), { budgetMs });
    if (ms < point.ms) Object.assign(point, { ms, backend: kernel.kernel.lastRun?.backend });
    return result;
  }
  return { point, again, values: flatten(await again()) };
}

/**
 * The first contender is the reference: its errors are the kernel's own, and are thrown.
 *
 * @param {import('./kernel-file.js').Subject} subject
 * @param {Contender[]} contenders
 * @param {{ sizes: number[], budgetMs: number, onStep: (label: string) => void }} options
 * @returns {Promise<Sweep>}
 */
export async function sweep({ name, source, at }, contenders, { sizes, budgetMs, onStep }) {
  /** @type {Curve[]} */
  const curves = contenders.map(({ label }) => ({ label, points: [] }));
  const isRepeatable = !/\brandom\b/.test(source);
  for (const size of sizes) {
    const problem = at(size);
    const gpus = [];
    const quickOnes = [];
    let expected;
    for (const [i, curve] of curves.entries()) {
      onStep(`${name}, size ${size}, ${curve.label}`);
      if (curve.stopped || nextWouldBeTooSlow(curve.points)) continue;
      try {
        const gpu = new GPU(contenders[i].options);
        gpus.push(gpu);
        const { point, again, values } = await timePoint(gpu, source, problem, budgetMs / ROUNDS);
        expected ??= values;
        if (isRepeatable && shareWrong(values, expected) > MOST_STRAY_CELLS) {
          curve.stopped = `its results at size ${size} differ from the first device's`;
          continue;
        }
        curve.points.push(point);
        if (point.ms < budgetMs) quickOnes.push(again);
      } catch (error) {
        if (i === 0 && curve.points.length === 0) throw error;
        curve.stopped = /** @type {Error} */ (error).message;
      }
    }
    for (let round = 1; round < ROUNDS; round++) for (const again of quickOnes) await again();
    await Promise.all(gpus.map((gpu) => gpu.destroy()));
  }
  const crossovers = findCrossovers(curves.filter(({ label }) => label !== AUTOMATIC));
  return { name, curves, crossovers };
}
