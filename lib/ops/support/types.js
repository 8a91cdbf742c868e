// Which type an op adds in. Floats keep theirs. Integers and plain numbers keep a 32-bit type only
// where no total could be rounded or wrap in it, and otherwise get float64.

import { Handle } from '../../api/plan/handle.js';
import { product, shapeOf } from '../../core/shape.js';
import { SMALL_LIMIT } from '../../frontend/index.js';
import { asksForSingle } from './device.js';
import { extentOf, extentOfType } from './extents.js';
import { isFloat } from './settings.js';

/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */

/**
 * Totals of up to `terms` products, each of one element of every factor, and of one of `addend`.
 * @typedef {{ factors: Handle[], terms: number, addend?: Handle }} Sums
 */

/** @type {Record<string, number>} up to which each holds every whole number */
const ROOM = { float32: SMALL_LIMIT, int32: 2 ** 31 - 1, uint32: 2 ** 32 - 1 };

/**
 * @param {Recorder} plan
 * @param {Handle} data
 * @param {Handle['type']} type
 */
export function converted(plan, data, type) {
  if (data.type === type) return data;
  return shapedLike(plan.copy(plan.zeros([data.length], type), data), data);
}

/**
 * @param {Handle} data
 * @param {Handle} model of the same length, whose cells may be vectors
 */
export function shapedLike({ region, byteOffset, type }, { shape }) {
  return new Handle(region, byteOffset, shapeOf(type, shape.size, shape.kind.vector));
}

/**
 * Whether its caller chose a float type for it.
 * @param {Handle} data
 */
const isTypedFloat = (data) => isFloat(data) && !data.region.isPlain;

/**
 * @param {Sums} sums of integers or plain numbers
 * @param {number} room
 * @param {typeof extentOfType} measure
 * @returns {'fits' | 'words' | 'whole' | 'fractions'} 'words' if all are whole and below 2^32
 */
function judge({ factors, terms, addend }, room, measure) {
  const extents = factors.map(measure);
  const added = addend ? measure(addend) : { largest: 0, scale: 1 };
  const largest = terms * product(extents.map((each) => each.largest)) + added.largest;
  const scale = Math.max(product(extents.map((each) => each.scale)), added.scale);
  if (largest * scale <= room) return 'fits';
  if (scale > 1) return 'fractions';
  return [...extents, added].every((each) => each.largest <= ROOM.uint32) ? 'words' : 'whole';
}

/**
 * @param {Recorder} plan
 * @param {Sums} sums
 * @param {Handle['type']} [narrow] the type to keep where it will do
 * @returns {{ type: Handle['type'], ofWords?: boolean }} and whether all values are whole and below 2^32
 */
export function typeOfSums(plan, sums, narrow = 'float32') {
  const arrays = sums.addend ? [...sums.factors, sums.addend] : sums.factors;
  const isSingle = asksForSingle(plan.gpu);
  const wide = arrays.filter(({ type }) => type === 'float64');
  if (isSingle ? wide.some(isTypedFloat) : wide.length > 0) return { type: 'float64' };

  /** @param {Handle} data */
  const measure = (data) => extentOf(plan.gpu, data);
  if (arrays.some(isTypedFloat)) {
    const words = arrays.filter(({ type }) => type.endsWith('int32'));
    if (isSingle || words.length === 0) return { type: 'float32' };
    const fits = () => words.every((data) => measure(data).largest <= SMALL_LIMIT);
    return { type: plan.choose(() => (fits() ? 'float32' : 'float64')) };
  }
  if (judge(sums, ROOM[narrow], extentOfType) === 'fits') return { type: narrow };
  const verdict = plan.choose(() => judge(sums, ROOM[narrow], measure));
  if (verdict === 'fits' || (verdict === 'fractions' && isSingle)) return { type: narrow };
  return { type: 'float64', ofWords: verdict === 'words' && wide.length === 0 };
}
