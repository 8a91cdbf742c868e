// `npm run bench -- --peers`: breakeven beside the best of Numba, NumPy and JAX. All four get the
// same data and return a fresh result, once in float32 and once in float64.
import { formatRatio, formatTable, formatTime } from '../../lib/core/format.js';
import { PYTHON_PEERS, timePython } from './python.js';
import { geometricMean } from './report.js';
import { runCheckedJob } from './run-job.js';

const TYPES = ['float32', 'float64'];

/** Written on whole arrays, the other large workloads would not fit in memory. */
const hasPeers = ({ set, name }) => set !== 'large' || name.startsWith('matmul');

/**
 * Gives each row a `float32` and a `float64` comparison. The first is with its time in single.
 * @param {{ program: string, libraries: string[] }} python
 * @param {object[]} workloads
 * @param {object[]} rows one for each workload
 * @param {{ options: object, budgetMs: number }} settings
 */
export function addPythonPeers(python, workloads, rows, { options, budgetMs }) {
  const jobs = workloads.flatMap((workload, i) =>
    hasPeers(workload) ? TYPES.map((type) => ({ workload, type, budgetMs, row: rows[i] })) : [],
  );
  const doubles = { float64: true, budgetMs, options: { ...options, precision: 'double' } };
  timePython(python, jobs).forEach((peers, i) => {
    const { type, row } = jobs[i];
    const { ms } = type === 'float32' ? row.single : runCheckedJob({ name: row.name, ...doubles });
    row[type] = { ms, peers, ratio: ms / Math.min(...Object.values(peers)) };
  });
}

/** @param {object[]} rows @param {string[]} libraries */
export function printPythonPeers(rows, libraries) {
  for (const type of TYPES) {
    const compared = rows.filter((row) => row[type]?.ratio);
    if (compared.length === 0) continue;
    const headings = [type, 'breakeven', ...libraries.map((name) => PYTHON_PEERS[name]), 'of best'];
    const cells = compared.map(({ name, [type]: { ms, peers, ratio } }) => [
      name,
      ...[ms, ...libraries.map((library) => peers[library])].map((t) => (t ? formatTime(t) : '-')),
      formatRatio(ratio),
    ]);
    const ratios = compared.map((row) => row[type].ratio);
    const [mean, worst] = [geometricMean(ratios), Math.max(...ratios)].map(formatRatio);
    console.log(`\n${formatTable(headings, cells)}`);
    console.log(`\ngeometric mean ${mean} of the best peer's time, worst ${worst}`);
  }
}
