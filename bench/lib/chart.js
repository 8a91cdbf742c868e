// Draws speed-ups over the plain loop as SVG: a panel of bars for each main workload, for the mean
// of all, and for the one on which breakeven does worst beside its peers.
import { COLOURS, element } from '../../lib/cli/svg.js';
import { formatTime } from '../../lib/core/format.js';
import { PYTHON_PEERS } from './python.js';
import { geometricMean } from './report.js';

const PANELS_ACROSS = 4;
const PANEL = { width: 186, titleHeight: 38, barRoom: 136 };
const LABELS_WIDTH = 136;
const LINE = 18;
const GREY = '#555';

/** Numba hands matrix products to the same BLAS as NumPy, so they are timed once. */
const peerTime = ({ float32: { peers } }, library) => peers[library] ?? peers.numpy;

function contenders(rows) {
  const libraries = Object.keys(PYTHON_PEERS).filter((library) =>
    rows.some((row) => row.float32?.peers[library]),
  );
  return [
    { label: 'plain loop', colour: '#999', timeOf: (row) => row.plainMs },
    ...libraries.map((library) => ({
      label: PYTHON_PEERS[library],
      colour: COLOURS[0],
      timeOf: (row) => peerTime(row, library),
    })),
    { label: 'breakeven, default', colour: COLOURS[1], timeOf: (row) => row.ms },
    { label: 'breakeven, single', colour: COLOURS[2], timeOf: (row) => row.single.ms },
  ];
}

function choosePanels(rows) {
  const of = (row) => ({ title: row.name, note: `loop: ${formatTime(row.plainMs)}`, rows: [row] });
  const [worst] = rows
    .filter((row) => row.float32)
    .sort((a, b) => b.float32.ratio - a.float32.ratio);
  return [
    { title: `all ${rows.length} workloads`, note: 'geometric mean', rows },
    ...rows.filter(({ set }) => set === 'core').map(of),
    ...(worst ? [{ ...of(worst), note: 'the worst beside the peers' }] : []),
  ];
}

const lineMiddle = (line) => PANEL.titleHeight + (line + 0.5) * LINE;

function drawPanel({ title, note, rows }, series) {
  const speedups = series.map(({ timeOf }) => {
    const timed = rows.filter(timeOf);
    return timed.length > 0 ? geometricMean(timed.map((row) => row.plainMs / timeOf(row))) : 0;
  });
  const bars = speedups.flatMap((speedup, line) => {
    if (!speedup) return [];
    const width = Math.max((PANEL.barRoom * speedup) / Math.max(...speedups), 1);
    const y = lineMiddle(line);
    return [
      element('rect', { y: y - 6, width, height: 13, fill: series[line].colour }),
      element('text', { x: width + 4, y: y + 5 }, `${Number(speedup.toPrecision(2))}×`),
    ];
  });
  return [
    element('text', { y: 16, 'font-weight': 'bold' }, title),
    element('text', { y: 31, fill: GREY }, note),
    ...bars,
  ];
}

/**
 * @param {object[]} rows of the benchmark, each with its plain loop's time
 * @param {string} machine
 */
export function drawSpeedups(rows, machine) {
  const series = contenders(rows);
  const panels = choosePanels(rows);
  const panelHeight = PANEL.titleHeight + (series.length + 0.7) * LINE;
  const top = 2 * LINE;
  const bottom = top + Math.ceil(panels.length / PANELS_ACROSS) * panelHeight;
  const width = LABELS_WIDTH + PANELS_ACROSS * PANEL.width;
  const height = Math.ceil(bottom + 2 * LINE);
  const labels = series.map(({ label }, line) =>
    element('text', { x: -8, y: lineMiddle(line) + 5, 'text-anchor': 'end' }, label),
  );
  const heading = 'Speed-up over a plain JavaScript loop (longer is faster)';
  const caption = [
    'On float32 data. The loop and the default compute in doubles, and the others in float32.',
    `${machine}. The loop uses one core. Each panel has its own scale.`,
  ];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">`,
    element('rect', { width, height, fill: '#fff' }),
    element('text', { x: LABELS_WIDTH, y: 24, 'font-size': 15, 'font-weight': 'bold' }, heading),
    ...panels.flatMap((panel, i) => {
      const column = i % PANELS_ACROSS;
      const y = Math.round(top + Math.floor(i / PANELS_ACROSS) * panelHeight);
      return [
        `<g transform="translate(${LABELS_WIDTH + column * PANEL.width} ${y})">`,
        ...(column === 0 ? labels : []),
        ...drawPanel(panel, series),
        '</g>',
      ];
    }),
    ...caption.map((text, line) =>
      element('text', { x: LABELS_WIDTH, y: bottom + 8 + 16 * line, fill: GREY }, text),
    ),
    '</svg>\n',
  ].join('\n');
}
