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

/** Starting Python takes longer than timing a workload, so each start serves this many. */
const BATCH = 6;

function compare(python, workloads, { options, budgetMs }) {
  const jobs = workloads.flatMap((workload) =>
    Object.keys(PRECISIONS).map((type) => ({ workload, type, budgetMs })),
  );
  const times = timePython(python, jobs);
  return jobs.map(({ workload: { name }, type }, i) => {
    const settings = { ...options, precision: PRECISIONS[type] };
    const { ms } = runCheckedJob({
      name,
      float64: type === 'float64',
      budgetMs,
      options: settings,
    });
    return { name, type, ms, peers: times[i], ratio: ms / Math.min(...Object.values(times[i])) };
  });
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
  const progress = new Progress(Math.ceil(chosen.length / BATCH));
  const rows = [];
  for (let first = 0; first < chosen.length; first += BATCH) {
    if (!settings.json) progress.step(chosen[first].name);
    const batch = compare(python, chosen.slice(first, first + BATCH), settings);
    if (settings.json) batch.forEach((row) => console.log(JSON.stringify(row)));
    rows.push(...batch);
  }
  progress.clear();
  if (settings.json) return;
  console.log(machine());
  for (const type of Object.keys(PRECISIONS)) {
    const ofType = rows.filter((row) => row.type === type);
    print(type, ofType, python.libraries);
  }
}
