// `npm run bench -- --peers`: breakeven beside the best of Numba, NumPy and JAX. All four get the
// same data and return a fresh result, once in float32 and once in float64.
import { Progress } from '../../lib/cli/progress.js';
import { formatRatio, formatTable, formatTime } from '../../lib/core/format.js';
import { findPython, PYTHON_PEERS, timePython } from './python.js';
import { geometricMean, machine } from './report.js';
import { runCheckedJob } from './run-job.js';

const PRECISIONS = { float32: 'single', float64: 'double' };

/** Written on whole arrays, the other large workloads would not fit in memory. */
const hasPeers = ({ set, name }) => set !== 'large' || name.startsWith('matmul');

function compare(python, workload, type, { options, budgetMs }) {
  const { name } = workload;
  const float64 = type === 'float64';
  const job = { name, float64, budgetMs, options: { ...options, precision: PRECISIONS[type] } };
  const { ms } = runCheckedJob(job);
  const peers = timePython(python, { workload, float64, budgetMs });
  return { name, type, ms, peers, ratio: ms / Math.min(...Object.values(peers)) };
}

function print(type, rows, libraries) {
  const headings = [type, 'breakeven', ...libraries.map((name) => PYTHON_PEERS[name]), 'of best'];
  const cells = rows.map(({ name, ms, peers, ratio }) => [
    name,
    ...[ms, ...libraries.map((library) => peers[library])].map((t) => (t ? formatTime(t) : '-')),
    ratio ? formatRatio(ratio) : '-',
  ]);
  const ratios = rows.map(({ ratio }) => ratio).filter(Boolean);
  const summary = [geometricMean(ratios), Math.max(...ratios)].map(formatRatio);
  console.log(`\n${formatTable(headings, cells)}`);
  console.log(`\ngeometric mean ${summary[0]} of the best peer's time, worst ${summary[1]}`);
}

/**
 * @param {object[]} workloads
 * @param {{ options: object, budgetMs: number, json?: boolean }} settings
 */
export function runBesidePython(workloads, settings) {
  const python = findPython();
  const chosen = workloads.filter(hasPeers);
  const progress = new Progress(chosen.length);
  const rows = chosen.flatMap((workload) => {
    if (!settings.json) progress.step(workload.name);
    const pair = Object.keys(PRECISIONS).map((type) => compare(python, workload, type, settings));
    if (settings.json) pair.forEach((row) => console.log(JSON.stringify(row)));
    return pair;
  });
  progress.clear();
  if (settings.json) return;
  console.log(machine());
  for (const type of Object.keys(PRECISIONS)) {
    const ofType = rows.filter((row) => row.type === type);
    print(type, ofType, python.libraries);
  }
}
