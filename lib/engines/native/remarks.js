// The words for what the compiler did. Each topic is that of a bk_note in src/compiler.

import { counted } from '../../core/describe.js';
import { formatBytes, formatCount, formatRoughly } from '../../core/format.js';
import { product } from '../../core/shape.js';

/** @typedef {import('../engine.js').Section} Section */
/** @typedef {import('../engine.js').Subject} Subject */
/** @typedef {import('./explain.js').Part} Part */
/** @typedef {import('./explain.js').Region} Region */
/** @typedef {import('./explain.js').Report} Report */

/** About what starting a native launch costs: a microsecond. */
const LAUNCH_CYCLES = 3000;
/** About what one core streams to and from memory beyond its own caches. */
const BYTES_PER_CYCLE = 4;

/**
 * For each topic: its section, and its sentence given the buffers' names and the remark's number.
 * @type {Record<string, [string, (names: string, number: number) => string]>}
 */
const TOPICS = {
  'masked branch': [
    'Control',
    () => 'Neighbours may take different sides of a branch, and then all of them run both.',
  ],
  'masked loop': [
    'Control',
    () => 'Neighbours may leave a loop at different times, and then all wait for the last.',
  ],
  'ordered sum': [
    'Control',
    () => '`reproducible` keeps a sum in order, so its iterations cannot be shared out.',
  ],
  repeated: [
    'Control',
    (_, axes) =>
      `A loop that gives the same for every ${listed([...'xyz'].filter((_, i) => (axes >> i) & 1))} ` +
      'runs once for all of those threads, before the rest.',
  ],
  chunks: [
    'Control',
    (_, count) => `A long loop is cut into ${count} chunks, for all cores to share.`,
  ],
  'group reduction': [
    'Control',
    (_, threads) => `A workgroup's ${threads} threads share a loop, and merge what they find.`,
  ],
  'group scan': [
    'Control',
    (_, threads) => `A workgroup's ${threads} threads share a loop, and scan its running sums.`,
  ],
  'inverse root': [
    'Arithmetic',
    () => "A loop's division by a square root is a product with a refined estimate.",
  ],
  rough: ['Arithmetic', () => "A sum's terms use the GPU's own division and square root."],
  packed: ['Memory', (names) => `What all tiles read of ${names} is packed first, to stay cached.`],
  'shared window': ['Memory', (names) => `A tile's rows share what they read of ${names}.`],
  'local rows': [
    'Memory',
    () => 'Each thread first copies the row that it reads again and again, to load it in vectors.',
  ],
  shared: [
    'Memory',
    (names, count) =>
      `A workgroup fetches ${names} into local memory, ${count} iterations at a time.`,
  ],
  vector: ['Memory', (names) => `A thread moves four elements of ${names} at once.`],
  load: [
    'Memory',
    (names, stride) => {
      if (stride === 0) return `One element of ${names} serves all lanes.`;
      if (stride === 1) return `Whole vectors are loaded from ${names}.`;
      if (stride === -1) return `Whole vectors are loaded from ${names} and reversed.`;
      return `Lanes read ${names} ${Math.abs(stride)} elements apart, by loading and shuffling.`;
    },
  ],
  guess: [
    'Memory',
    (names) => `Reads of ${names} test that the lanes' indices are regular, and gather if not.`,
  ],
  window: [
    'Memory',
    (names) => `Lanes that read ${names} close together share one load and a shuffle.`,
  ],
  gather: [
    'Memory',
    (names, stride) =>
      `Reads of ${names} are gathers, which fetch each lane by itself, because ` +
      (stride
        ? `neighbours' elements are ${formatCount(Math.abs(stride))} apart.`
        : "neighbours' indices are not evenly spaced."),
  ],
  scatter: ['Memory', (names) => `Each lane stores to ${names} by itself.`],
  private: [
    'Memory',
    (names) => `Cores add to their own copies of ${names}, which are summed at the end.`,
  ],
  atomic: [
    'Memory',
    (names) => `Additions to ${names} are atomic, which is slow where threads meet.`,
  ],
  check: [
    'Checks',
    (names) => `Indices into ${names} are not proven to be in range, so they are checked.`,
  ],
};

/** @param {string[]} items */
const listed = (items) =>
  items.length > 1 ? `${items.slice(0, -1).join(', ')} and ${items.at(-1)}` : items[0];

/** @param {number[]} sides */
const shapeOf = (sides) => sides.slice(0, sides[2] > 1 ? 3 : sides[1] > 1 ? 2 : 1).join(' x ');

/** @param {number} value */
const about = (value) => (value < 10 ? String(Number(value.toPrecision(2))) : formatRoughly(value));

/**
 * @param {Report} report
 * @param {Subject} subject
 * @returns {Section[]}
 */
export function sectionsOf(report, subject) {
  const [whole, ...routines] = report.parts;
  // Borders and edges are a small share of most launches, and would only blur the picture.
  const inner = routines.filter(({ name, index }) => index === 0 && name !== 'edge');
  const remarks = [whole, ...inner].flatMap((part) => part.remarks);
  const everyMain = routines.filter(({ name }) => name === 'main');
  const [busiest] = everyMain.toSorted((a, b) => cyclesOf(b) - cyclesOf(a));
  const mains = everyMain.filter(({ phase }) => phase === busiest.phase);
  const last = /** @type {import('./explain.js').Pass} */ (
    mains[0]?.passes[0] ?? whole.passes.at(-1)
  );
  const remarked = sentencesOf(remarks, subject);
  const isChecked = subject.checksBounds || remarked.some(([heading]) => heading === 'Checks');
  return [
    ['Arithmetic', arithmetic(last, subject, report.isCpu)],
    report.isCpu ? ['Lanes', lanes(report, mains, last)] : ['Threads', workgroups(report, subject)],
    ['Control', unrolling(whole, last)],
    ...remarked,
    ['Checks', subject.checksBounds ? ['`checkBounds` tests indices, to report a wrong one.'] : []],
    ['Checks', isChecked ? [] : ['None: every index is proven to be in range.']],
    ['Speed', report.isCpu ? speed(everyMain, subject) : []],
  ];
}

/**
 * @param {import('./explain.js').Remark[]} remarks
 * @param {Subject} subject
 * @returns {Section[]}
 */
function sentencesOf(remarks, { buffers }) {
  /** @type {(topic: string, buffer: number) => boolean} */
  const has = (topic, buffer) => remarks.some((r) => r.topic === topic && r.buffer === buffer);
  return Object.entries(TOPICS).flatMap(([topic, [heading, sentence]]) => {
    /** @type {Map<number, Set<string>>} the names, for each number */
    const groups = new Map();
    for (const { buffer, number } of remarks.filter((remark) => remark.topic === topic)) {
      const isOwnArray = buffer >= buffers.length;
      if (isOwnArray && topic !== 'gather' && topic !== 'scatter') continue;
      // A guess has said already that it may gather.
      if (topic === 'gather' && !number && has('guess', buffer)) continue;
      const name = buffers[buffer]?.name ?? 'a local array';
      groups.set(number, (groups.get(number) ?? new Set()).add(name));
    }
    const sentences = [...groups].map(([number, names]) => sentence(listed([...names]), number));
    return sentences.length > 0 ? [/** @type {Section} */ ([heading, sentences])] : [];
  });
}

/**
 * @param {import('./explain.js').Pass} last
 * @param {Subject} subject
 * @param {boolean} isCpu
 */
function arithmetic({ f32, f64 }, { isDouble, math }, isCpu) {
  const sentences = [];
  if (isDouble && f64 === 0) {
    sentences.push('No operation needs doubles for that, so it is as fast as in single.');
  } else if (isDouble && f32 > 0) {
    sentences.push(`${f32} of its ${f32 + f64} floating-point operations narrow to float32.`);
  } else if (!isDouble && f64 > 0) {
    sentences.push('Some operations are in doubles, to keep large whole numbers exact.');
  }
  if (isCpu && math.length > 0) {
    sentences.push(
      `${listed(math.map((name) => `Math.${name}`))} ${math.length > 1 ? 'are' : 'is'} computed ` +
        'in all lanes at once, where a plain loop makes a call for each value.',
    );
  }
  return sentences;
}

/**
 * @param {Report} report
 * @param {Part[]} mains
 * @param {import('./explain.js').Pass} last
 */
function lanes({ target, vectorBytes }, mains, { f32, f64 }) {
  const { threads, tile, lanes, laneAxis } = /** @type {Region} */ (mains[0].region);
  const held = laneAxis < 0 ? 'iterations of a loop' : `neighbours along ${'xyz'[laneAxis]}`;
  const sentences = [`On ${target}, a vector holds ${lanes} ${held}.`];
  if (laneAxis >= 0 && threads[laneAxis] < lanes) {
    sentences.push(`There are only ${threads[laneAxis]}, so the other lanes idle.`);
  }
  if (f64 > f32) {
    sentences.push(
      `An instruction takes only ${vectorBytes / 8} doubles, so \`precision: 'single'\` would do ` +
        'twice as many at once.',
    );
  }
  if (product(tile) > (laneAxis < 0 ? 1 : lanes)) {
    sentences.push(`Tiles of ${shapeOf(tile)} threads run together, and share what they can.`);
  }
  if (mains.length > 1) {
    sentences.push(
      `This describes the inner ${shapeOf(threads)} threads, where tests for the edges fold ` +
        `away; ${counted(mains.length - 1, 'border')} around them keep those.`,
    );
  }
  return sentences;
}

/**
 * @param {Report} report
 * @param {Subject} subject
 */
function workgroups({ target, workgroups, refusal }, { facts }) {
  if (refusal) return [`There is no ${target} shader: ${refusal}.`];
  return workgroups.flatMap(({ threads, cells, size }, phase) => {
    const each = product(cells) / product(threads);
    const count = product(cells.map((span, axis) => Math.ceil((size[axis] || facts[axis]) / span)));
    return [
      `${phase ? 'Then' : `In ${target}, for a GPU of 132 units,`} it runs as ` +
        `${formatCount(count)} workgroup${count > 1 ? 's' : ''} of ${shapeOf(threads)} threads.`,
      ...(each > 1 ? [`Each computes ${each} cells, which share their loads.`] : []),
    ];
  });
}

/**
 * @param {Part} whole
 * @param {import('./explain.js').Pass} last
 */
function unrolling({ passes: [first] }, last) {
  return first.loops > 0 && last.loops === 0 ? ['Every loop is unrolled.'] : [];
}

/** @param {Part} main */
function cyclesOf({ region }) {
  const { threads, tile, cycles } = /** @type {Region} */ (region);
  return cycles * product(threads.map((count, axis) => Math.ceil(count / tile[axis])));
}

/**
 * By the model that ranks tilings, which is rough, and guesses at counts that depend on data.
 * @param {Part[]} mains
 * @param {Subject} subject
 */
function speed(mains, { facts, buffers }) {
  const threads = facts[0] * facts[1] * facts[2];
  const bytes = buffers.reduce((sum, buffer) => sum + buffer.bytes, 0);
  const cycles = mains.reduce((sum, main) => sum + cyclesOf(main), 0);
  const figures =
    `A thread takes roughly ${about(cycles / threads)} cycles, and has ` +
    `${formatBytes(bytes / threads)} of the call's data.`;
  const memoryCycles = bytes / BYTES_PER_CYCLE;
  if (Math.max(cycles, memoryCycles) < LAUNCH_CYCLES) {
    return [figures, 'The whole call is less work than starting it, so expect little gain.'];
  }
  return [
    figures,
    memoryCycles > cycles / 2
      ? 'That is little work for so much data. Memory sets the pace, as it does for a plain ' +
        'loop, so lanes and cores gain less.'
      : 'Computing sets the pace, so each lane and each core adds to the gain.',
  ];
}
