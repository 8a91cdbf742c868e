// Draws sweeps as SVG: time against size on logarithmic axes, one panel for each kernel.
import { formatCount, formatTime } from '../core/format.js';
import { COLOURS, element } from './svg.js';
import { AUTOMATIC } from './sweep.js';

/** @typedef {import('./sweep.js').Sweep} Sweep */

const WIDTH = 800;
const PANEL_HEIGHT = 320;
const PLOT = { left: 70, right: 560, top: 40, bottom: 270 };
const LEGEND_LEFT = 580;
const LEGEND_LINE = 20;

/**
 * An axis from `start` to `end` that covers `values`, with a tick at each power of ten.
 * @param {number[]} values
 * @param {number} start
 * @param {number} end
 */
function logAxis(values, start, end) {
  const low = Math.floor(Math.log10(Math.min(...values)));
  const high = Math.max(Math.ceil(Math.log10(Math.max(...values))), low + 1);
  return {
    ticks: Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i)),
    /** @param {number} value */
    place: (value) => start + ((end - start) * (Math.log10(value) - low)) / (high - low),
  };
}

/** @param {string} label @param {number} index */
function strokeOf(label, index) {
  const isAutomatic = label === AUTOMATIC;
  return {
    fill: 'none',
    stroke: isAutomatic ? '#000' : COLOURS[index % COLOURS.length],
    'stroke-width': isAutomatic ? 1.5 : 2.5,
    'stroke-dasharray': isAutomatic ? '4 3' : 'none',
  };
}

/** @param {Sweep} sweep */
function panel({ name, curves, crossovers }) {
  const points = curves.flatMap((curve) => curve.points);
  const x = logAxis(
    points.map(({ cells }) => cells),
    PLOT.left,
    PLOT.right,
  );
  const y = logAxis(
    points.map(({ ms }) => ms),
    PLOT.bottom,
    PLOT.top,
  );
  /** @type {(cells: number, stroke: string) => string} */
  const upright = (cells, stroke) =>
    element('line', {
      x1: x.place(cells),
      x2: x.place(cells),
      y1: PLOT.top,
      y2: PLOT.bottom,
      stroke,
    });
  const legendY = (/** @type {number} */ line) => PLOT.top + 5 + line * LEGEND_LINE;
  const centred = { 'text-anchor': 'middle' };

  return [
    element('text', { x: PLOT.left, y: 24, 'font-weight': 'bold' }, `${name}: time of one call`),
    element(
      'text',
      { x: (PLOT.left + PLOT.right) / 2, y: PLOT.bottom + 36, ...centred },
      'output cells',
    ),
    ...x.ticks.flatMap((cells) => [
      upright(cells, '#e4e4e4'),
      element('text', { x: x.place(cells), y: PLOT.bottom + 18, ...centred }, formatCount(cells)),
    ]),
    ...y.ticks.flatMap((ms) => [
      element('path', {
        d: `M${PLOT.left} ${y.place(ms).toFixed(1)}H${PLOT.right}`,
        stroke: '#e4e4e4',
      }),
      element(
        'text',
        { x: PLOT.left - 8, y: y.place(ms) + 4, 'text-anchor': 'end' },
        formatTime(ms),
      ),
    ]),
    ...crossovers
      .slice(1)
      .flatMap(({ label, fromCells }, i) => [
        upright(fromCells, '#777'),
        element(
          'text',
          { x: LEGEND_LEFT, y: legendY(curves.length + 1 + i), fill: '#555' },
          `${label} wins from ${formatCount(fromCells)}`,
        ),
      ]),
    ...curves.flatMap(({ label, points }, i) => {
      const places = points.map(
        ({ cells, ms }) => `${x.place(cells).toFixed(1)},${y.place(ms).toFixed(1)}`,
      );
      return [
        element('polyline', { points: places.join(' '), ...strokeOf(label, i) }),
        element('path', { d: `M${LEGEND_LEFT} ${legendY(i) - 4}h24`, ...strokeOf(label, i) }),
        element('text', { x: LEGEND_LEFT + 32, y: legendY(i) }, label),
      ];
    }),
  ];
}

/**
 * @param {Sweep[]} sweeps
 * @param {string[]} caption lines that say what was measured on
 */
export function drawChart(sweeps, caption) {
  const captionTop = sweeps.length * PANEL_HEIGHT + 10;
  const height = captionTop + caption.length * 16;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12">`,
    element('rect', { width: WIDTH, height, fill: '#fff' }),
    ...sweeps.flatMap((sweep, i) => [
      `<g transform="translate(0 ${i * PANEL_HEIGHT})">`,
      ...panel(sweep),
      '</g>',
    ]),
    ...caption.map((line, i) =>
      element('text', { x: PLOT.left, y: captionTop + 16 * i, fill: '#555' }, line),
    ),
    '</svg>\n',
  ].join('\n');
}
