// Draws probes against time as SVG, one panel for each.
import { COLOURS, element } from '../svg.js';

/**
 * @typedef {object} Trace
 * @property {string} label
 * @property {number[]} shape of one sample
 * @property {Float64Array} times
 * @property {Float32Array} values a row for each time
 */

const [WIDTH, PANEL_HEIGHT] = [720, 190];
const MARGIN = { left: 64, right: 16, top: 30, bottom: 26 };
const INNER = {
  width: WIDTH - MARGIN.left - MARGIN.right,
  height: PANEL_HEIGHT - MARGIN.top - MARGIN.bottom,
};
const MOST_LINES = 16;

/**
 * The samples of one dimension that show: the least and the greatest in each column of pixels, so
 * that no spike is lost.
 * @param {Trace} trace
 * @param {number} dimension
 */
function visiblePoints({ times, values }, dimension) {
  const width = values.length / times.length;
  const stride = Math.ceil(times.length / INNER.width);
  /** @param {number} sample */
  const at = (sample) => values[sample * width + dimension];
  const samples = [];
  for (let first = 0; first < times.length; first += stride) {
    let [low, high] = [first, first];
    for (let sample = first; sample < Math.min(first + stride, times.length); sample++) {
      if (at(sample) < at(low)) low = sample;
      if (at(sample) > at(high)) high = sample;
    }
    samples.push(...new Set([Math.min(low, high), Math.max(low, high)]));
  }
  return samples
    .map((sample) => [times[sample], at(sample)])
    .filter(([, value]) => isFinite(value));
}

/** @type {(trace: Trace, words: { subject: string, unit: string }) => string} */
function panel(trace, { subject, unit }) {
  const { label, times, values } = trace;
  const dimensions = values.length / times.length || 0;
  const lines = Array.from({ length: Math.min(dimensions, MOST_LINES) }, (_, dimension) =>
    visiblePoints(trace, dimension),
  );
  const heights = lines.flat().map(([, value]) => value);
  const low = heights.reduce((a, b) => Math.min(a, b), 0);
  const high = heights.reduce((a, b) => Math.max(a, b), 0) || Number(low === 0);
  const end = times.at(-1) ?? 0;
  /** @param {number} value */
  const yOf = (value) => (INNER.height * (high - value)) / (high - low);
  /** @param {number[]} point */
  const place = ([time, value]) =>
    `${((INNER.width * time) / end).toFixed(1)},${yOf(value).toFixed(1)}`;
  const part = dimensions > MOST_LINES ? ` (the first ${MOST_LINES} of ${dimensions})` : '';
  const right = { 'text-anchor': 'end' };
  return [
    element('text', { y: -8 }, `${subject} ${label}${part}`),
    element('rect', { ...INNER, fill: 'none', stroke: '#bbb' }),
    ...[low, high].map((value) =>
      element('text', { x: -6, y: yOf(value) + 4, ...right }, `${Number(value.toPrecision(3))}`),
    ),
    element('text', { y: INNER.height + 16 }, '0'),
    element(
      'text',
      { x: INNER.width, y: INNER.height + 16, ...right },
      `${+end.toPrecision(6)} ${unit}`,
    ),
    ...lines.map((points, i) =>
      element('polyline', {
        fill: 'none',
        stroke: COLOURS[i % COLOURS.length],
        points: points.map(place).join(' '),
      }),
    ),
  ].join('\n');
}

/** @param {Iterable<Trace>} traces */
export function plot(traces, words = { subject: 'probe', unit: 's' }) {
  const panels = Array.from(
    traces,
    (trace, i) =>
      `<g transform="translate(${MARGIN.left} ${i * PANEL_HEIGHT + MARGIN.top})">${panel(trace, words)}</g>`,
  );
  const size = `width="${WIDTH}" height="${PANEL_HEIGHT * panels.length}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">`,
    `<rect ${size} fill="white"/>`,
    ...panels,
    '</svg>\n',
  ].join('\n');
}
