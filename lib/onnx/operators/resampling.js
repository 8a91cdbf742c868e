// Operators that read an image between its pixels.

import { ARRAY_TYPES, allocate } from '../../core/elements.js';
import { product } from '../../core/shape.js';
import { generate, map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { derive, equal, scaled } from '../../ops/strided/sizes.js';
import { orderOf, placeAt, range } from '../../ops/strided/view.js';
import { checkTable } from '../budget.js';
import { invalid, unsupported } from '../errors.js';
import { axesIn } from '../node.js';
import { clamp, roundToEven } from './expressions.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/**
 * An axis of `from` cells that becomes `to`. `exact` is the length before it was rounded, and the
 * region of interest lies from `start` to `end`, as fractions.
 * @typedef {{ axis: number, from: number, to: number, exact: number, start: number, end: number }} Stretch
 * @typedef {{ axis: number, places: View, shares?: View }} Taps [length, taps] of what each cell reads
 */

/** More taps than this for a cell are taken one axis at a time. */
const MOST_TAPS_AT_ONCE = 4;

/** @type {Record<string, (x: number, stretch: Stretch) => number>} where a cell lies in the input */
const POSITIONS = {
  half_pixel: (x, { from, exact }) => ((x + 0.5) * from) / exact - 0.5,
  half_pixel_symmetric: (x, { from, to, exact }) =>
    ((x + 0.5 + (exact - to) / 2) * from) / exact - 0.5,
  pytorch_half_pixel: (x, stretch) => (stretch.exact > 1 ? POSITIONS.half_pixel(x, stretch) : -0.5),
  tf_half_pixel_for_nn: (x, { from, exact }) => ((x + 0.5) * from) / exact,
  asymmetric: (x, { from, exact }) => (x * from) / exact,
  align_corners: (x, { from, exact }) => (exact === 1 ? 0 : (x * (from - 1)) / (exact - 1)),
  tf_crop_and_resize: (x, { from, exact, start, end }) =>
    (start + (end - start) * (exact === 1 ? 0.5 : x / (exact - 1))) * (from - 1),
};

/** @type {Record<string, (x: number) => number>} */
const ROUNDINGS = {
  round_prefer_floor: (x) => Math.ceil(x - 0.5),
  round_prefer_ceil: Math.round,
  floor: Math.floor,
  ceil: Math.ceil,
};

/** @type {(d: number, a: number) => number} Keys's kernel, at a distance */
const cubic = (d, a) =>
  d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? (((d - 5) * d + 8) * d - 4) * a : 0;

/** @type {(from: number, scale: number) => number} */
const scaledLength = (from, scale) => Math.floor(Math.fround(from * scale));

/** @type {(node: Node) => Stretch[]} */
function stretchesOf(node) {
  const { dims } = node.input(0);
  const axes = axesIn(node.ints('axes') ?? range(dims.length), dims.length);
  /** @param {number} i */
  const listAt = (i) => (node.optional(i) ? node.numbers(i) : []);
  const [region, scales, sizes] =
    node.opset >= 11
      ? [listAt(1), listAt(2), node.optional(3) ? node.sizes(3) : []]
      : [[], node.attribute('scales', 'floats')?.floats ?? listAt(1), []];
  if (scales.length + sizes.length !== axes.length || (scales.length > 0 && sizes.length > 0)) {
    throw invalid('It needs either a scale or a size for each axis');
  }
  const policy = node.choice('keep_aspect_ratio_policy', ['stretch', 'not_larger', 'not_smaller']);
  const ratios = (policy === 'stretch' ? [] : sizes).map((size, i) => size / dims[axes[i]]);
  const common = (policy === 'not_larger' ? Math.min : Math.max)(...ratios);
  return axes.map((axis, i) => {
    const from = dims[axis];
    const exact =
      i < scales.length ? scaled(from, scales[i]) : policy === 'stretch' ? sizes[i] : from * common;
    const to =
      i < scales.length ? derive(scaledLength, from, scales[i]) : derive(Math.round, exact);
    if (from === 0 && to !== 0) throw invalid(`Axis ${axis} is empty`);
    return { axis, from, to, exact, start: region[i] ?? 0, end: region[i + axes.length] ?? 1 };
  });
}

/** @type {(view: View, axes: Taps[]) => View} */
function resample(view, axes) {
  const dims = [...view.dims];
  for (const { axis, places } of axes) dims[axis] = places.dims[0];
  const tables = axes.flatMap(({ places, shares }) => (shares ? [places, shares] : [places]));
  const iterations = product(axes.map(({ places }) => places.dims[1]));
  const result = { name: 'resize', dims, type: view.data.type, order: orderOf(view), iterations };
  return generate(result, [view, ...tables], (at, read) => {
    const from = [...at];
    for (const { axis, places } of axes) from[axis] = read(places, [at[axis], `i${axis}`]);
    const weighed = axes.filter(({ shares }) => shares);
    if (weighed.length === 0) return `value = ${read(view, from)};`;
    const loops = weighed.map(
      ({ axis, places }) => `for (let i${axis} = 0; i${axis} < ${places.dims[1]}; i${axis}++)`,
    );
    const factors = weighed.map(({ axis, shares }) =>
      read(/** @type {View} */ (shares), [at[axis], `i${axis}`]),
    );
    return `${loops.join(' ')} value += ${factors.join(' * ')} * ${read(view, from)};`;
  });
}

/** @type {Operator} Positions and weights are worked out here, in doubles, as tables. */
export function Resize(node) {
  const view = node.input(0);
  const isOld = node.opset < 11;
  const mode = node.choice('mode', ['nearest', 'linear', 'cubic']);
  const transform = isOld
    ? 'asymmetric'
    : node.choice('coordinate_transformation_mode', Object.keys(POSITIONS));
  const round = ROUNDINGS[isOld ? 'floor' : node.choice('nearest_mode', Object.keys(ROUNDINGS))];
  const [a, outside] = [node.float('cubic_coeff_a', -0.75), node.float('extrapolation_value', 0)];
  const [smooths, excludes] = [node.int('antialias', 0), node.int('exclude_outside', 0)];
  const { type } = view.data;
  if (mode !== 'nearest' && !type.startsWith('float')) throw unsupported('Interpolating integers');
  const crops = transform === 'tf_crop_and_resize';
  const stretches = stretchesOf(node).filter(
    ({ from, to, exact, start, end }) =>
      !equal(from, to) || !equal(from, exact) || (crops && (start !== 0 || end !== 1)),
  );

  /** @type {(stretch: Stretch) => Taps} */
  function tapsOf(stretch) {
    const scale = smooths ? Math.min(stretch.exact / stretch.from, 1) : 1;
    const reach = Math.ceil((mode === 'cubic' ? 2 : 1) / scale);
    const count = mode === 'nearest' ? 1 : 2 * reach;
    /** @typedef {'int32' | 'float32' | 'float64'} Element int32 for places, and floats for shares */
    /** @type {(element: Element, from: number, to: number, exact: number) => import('../../engines/engine.js').NumberArray} */
    function fill(element, from, to, exact) {
      checkTable(to * count * ARRAY_TYPES[element].BYTES_PER_ELEMENT);
      const table = allocate(ARRAY_TYPES[element], to * count);
      const now = { ...stretch, from, to, exact };
      for (let x = 0; x < to; x++) {
        const position = POSITIONS[transform](x, now);
        const first = count > 1 ? Math.floor(position) - reach + 1 : round(position);
        let sum = 0;
        for (let i = 0; i < count; i++) {
          const place = Math.min(Math.max(first + i, 0), from - 1);
          const distance = Math.abs(first + i - position) * scale;
          const share = mode === 'cubic' ? cubic(distance, a) : Math.max(1 - distance, 0);
          if (element === 'int32') table[x * count + i] = place;
          else if (!excludes || place === first + i) sum += table[x * count + i] = share;
        }
        for (let i = 0; element !== 'int32' && i < count; i++) table[x * count + i] /= sum;
      }
      return table;
    }
    const { axis, from, to, exact } = stretch;
    /** @param {Element} element */
    const tableOf = (element) =>
      node.derivedTable(element, [to, count], fill, element, from, to, exact);
    const shares = count > 1 ? tableOf(type === 'float64' ? type : 'float32') : undefined;
    return { axis, places: tableOf('int32'), shares };
  }

  const taps = stretches.map(tapsOf);
  const isFew = product(taps.map(({ places }) => places.dims[1])) <= MOST_TAPS_AT_ONCE;
  const passes = isFew && taps.length > 0 ? [taps] : taps.map((each) => [each]);
  let result = passes.reduce(resample, view);
  for (const stretch of crops ? stretches : []) {
    const inside = node.table('int32', [stretch.to]);
    inside.array.forEach((_, x) => {
      const position = POSITIONS[transform](x, stretch);
      inside.array[x] = Number(position >= 0 && position <= stretch.from - 1);
    });
    const flags = placeAt(inside.view, stretch.axis, view.dims.length);
    result = map([result, flags], (x, flag) => `${flag} !== 0 ? ${x} : ${literal(outside)}`);
  }
  return result;
}

export const Upsample = Resize;

/** @type {Operator} */
export function GridSample(node) {
  const [view, grid] = [node.floats(), node.floats(1)];
  const [batch, channels, ...space] = view.dims;
  const rank = space.length;
  if (
    rank < 1 ||
    grid.dims.length !== rank + 2 ||
    grid.dims[0] !== batch ||
    grid.dims.at(-1) !== rank
  ) {
    throw invalid('The grid does not fit the image');
  }
  const mode = node.choice('mode', ['linear', 'bilinear', 'nearest', 'cubic', 'bicubic']);
  const padding = node.choice('padding_mode', ['zeros', 'border', 'reflection']);
  const margin = node.int('align_corners', 0) ? 0 : 0.5;
  const taps = mode === 'nearest' ? 1 : mode.endsWith('linear') ? 2 : 4;
  /** @type {(x: string, length: number) => string} */
  function inside(x, length) {
    if (padding === 'zeros') return x;
    const width = length - 1 + 2 * margin;
    const mirrored = `${width - margin} - Math.abs(Math.abs(${x} + ${margin}) % ${2 * width} - ${width})`;
    return clamp(padding === 'border' || width === 0 ? x : mirrored, '0', String(length - 1));
  }
  /** @param {string} d */
  const shareAt = (d) =>
    taps === 2
      ? `1 - ${d}`
      : `${d} <= 1 ? (1.25 * ${d} - 2.25) * ${d} * ${d} + 1 : (((${d} - 5) * ${d} + 8) * ${d} - 4) * -0.75`;
  const dims = [batch, channels, ...grid.dims.slice(1, -1)];
  const result = {
    name: 'sample',
    dims,
    type: view.data.type,
    order: orderOf(view),
    iterations: taps ** rank,
  };
  return generate(result, [view, grid], ([image, channel, ...at], read) => {
    const positions = space.map((length, k) => {
      const x = `((${read(grid, [image, ...at, String(rank - 1 - k)])} + 1) * ${(length - 1) / 2 + margin} - ${margin})`;
      return `const p${k} = ${taps === 4 ? x : inside(x, length)};`;
    });
    const loops = space.map((length, k) => {
      const first = taps === 1 ? roundToEven(`p${k}`) : `Math.floor(p${k}) - ${taps / 2 - 1}`;
      return (
        `for (let i${k} = 0; i${k} < ${taps}; i${k}++) { const t${k} = ${first} + i${k}, ` +
        `d${k} = Math.abs(t${k} - p${k}), w${k} = ${taps === 1 ? 1 : shareAt(`d${k}`)}, ` +
        `j${k} = Math.round(${inside(`t${k}`, length)});`
      );
    });
    const isOn = space.map((length, k) => `j${k} >= 0 && j${k} < ${length}`).join(' && ');
    const pixel = read(view, [image, channel, ...space.map((_, k) => `j${k}`)]);
    const term = `${space.map((_, k) => `w${k}`).join(' * ')} * ${pixel}`;
    return `${positions.join(' ')} ${loops.join(' ')} value += ${isOn} ? ${term} : 0; ${'}'.repeat(rank)}`;
  });
}
