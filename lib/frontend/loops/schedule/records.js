// Interleaved data, such as a pixel's four bytes. The core stores a whole vector of records at once,
// but only where their fields are all stored, together and in order.

import { Access, Node } from '../../graph/node.js';
import { convert } from '../../trace/arrays.js';
import { insertAfter, insertBefore, remove } from './surgery.js';

/**
 * @typedef {object} Records
 * @property {import('./survey.js').Written} written
 * @property {number} size
 * @property {number[]} fields the one behind each access
 */

const LARGEST_RECORD = 4;

/**
 * @param {import('./affine.js').Evaluation} evaluation
 * @param {import('./survey.js').Written} written
 * @param {Node} loop whose iterations share a vector
 * @returns {Records | undefined} if each iteration has one record to itself, and stores most of it
 */
export function findRecords(evaluation, written, loop) {
  const { accesses } = written;
  const indices = accesses.flatMap(({ args }) => evaluation.affine(args[0]) ?? []);
  if (indices.length === 0 || indices.length < accesses.length) return undefined;
  const [{ terms }] = indices;
  const size = terms.get(loop) ?? 0;
  /** @param {import('./affine.js').Affine} index */
  const isAlike = (index) =>
    index.terms.size === terms.size &&
    [...terms].every(
      ([unknown, multiple]) => index.terms.get(unknown) === multiple && multiple % size === 0,
    );
  if (size < 2 || size > LARGEST_RECORD || !indices.every(isAlike)) return undefined;
  const first = Math.min(...indices.map(({ constant }) => constant));
  const fields = indices.map(({ constant }) => constant - first);
  const stored = new Set(fields.filter((_, i) => accesses[i].op === 'store'));
  const isTogether = accesses.every(
    ({ block }, i) => block === accesses[0].block && fields[i] < size,
  );
  return isTogether && 2 * stored.size >= size ? { written, size, fields } : undefined;
}

/**
 * Whether a field is stored back as it was, which another thread of the caller's might notice.
 * @param {Records} records
 */
export const hasGaps = ({ written, size, fields }) =>
  new Set(fields.filter((_, i) => written.accesses[i].op === 'store')).size < size;

/**
 * @param {import('../../graph/graph.js').Graph} graph
 * @param {Records} records
 */
export function storeWhole(graph, { written: { array, accesses }, size, fields }) {
  /** @type {(Node | undefined)[]} */
  const values = Array.from({ length: size });
  accesses.forEach((access, i) => {
    const stored = values[fields[i]];
    if (access.op === 'store') values[fields[i]] = access.args[1];
    else if (stored)
      access.replacement = insertBefore(graph, access, () =>
        convert({ graph }, stored, array.kind.element),
      );
  });
  const last = accesses.length - 1;
  insertAfter(graph, accesses[last], () => {
    const [known] = accesses[last].args;
    const places = values.map((_, field) =>
      graph.op('iadd', known, graph.constant(field - fields[last])),
    );
    const whole = values.map(
      (value, field) => value ?? graph.append(new Access(array, places[field])),
    );
    whole.forEach((value, field) =>
      graph.append(new Node('store', [places[field], value], array.output)),
    );
  });
  accesses.filter(({ op, replacement }) => op === 'store' || replacement).forEach(remove);
}
