// The methods of arrays that are written in the kernel language. Each takes the array first.

import { parse } from '../parse.js';
import { Closure } from './values.js';

const FORWARDS = 'for (let i = 0; i < array.length; i++)';
const BACKWARDS = 'for (let i = array.length - 1; i >= 0; i--)';
const PASSES = 'test(array[i], i, array)';
const FROM = 'from = Math.trunc(from) || 0; if (from < 0) from += array.length;';

/** @type {Map<string, string>} */
const SOURCES = new Map(
  Object.entries({
    some: `(array, test) => { ${FORWARDS} if (${PASSES}) return true; return false; }`,
    every: `(array, test) => { ${FORWARDS} if (!${PASSES}) return false; return true; }`,
    findIndex: `(array, test) => { ${FORWARDS} if (${PASSES}) return i; return -1; }`,
    findLastIndex: `(array, test) => { ${BACKWARDS} if (${PASSES}) return i; return -1; }`,
    find: '(array, test) => array[array.findIndex(test)]',
    findLast: '(array, test) => array[array.findLastIndex(test)]',
    indexOf: `(array, sought, from = 0) => {
      ${FROM}
      return array.findIndex((item, i) => !(i < from) && item === sought);
    }`,
    lastIndexOf: `(array, sought, from = Infinity) => {
      ${FROM}
      return array.findLastIndex((item, i) => i <= from && item === sought);
    }`,
    includes: `(array, sought, from = 0) => {
      ${FROM}
      const isSought = (item) => item === sought || (item !== item && sought !== sought);
      return array.some((item, i) => !(i < from) && isSought(item));
    }`,
    at: `(array, from) => { ${FROM} return array[from]; }`,
    reduceRight: `(array, join, ...given) => {
      let total = given.length > 0 ? given[0] : array[array.length - 1];
      for (let i = array.length - 2 + given.length; i >= 0; i--) total = join(total, array[i], i, array);
      return total;
    }`,
    fill: `(array, value, start, end) => {
      const part = array.subarray(start, end);
      for (let i = 0; i < part.length; i++) part[i] = value;
      return array;
    }`,
    reverse: `(array) => {
      for (let i = 0, j = array.length - 1; i < array.length >> 1; i++, j--) {
        const item = array[i];
        array[i] = array[j];
        array[j] = item;
      }
      return array;
    }`,
    // By insertion, which is stable, and the fastest for the short arrays that a cell has.
    sort: `(array, compare = (a, b) => a - b || (a !== a) - (b !== b) || (a === 0) * (1 / a - 1 / b)) => {
      for (let i = 1; i < array.length; i++) {
        const item = array[i];
        let to = i;
        for (; to > 0 && compare(array[to - 1], item) > 0; to--) array[to] = array[to - 1];
        array[to] = item;
      }
      return array;
    }`,
  }),
);

/** @type {Map<string, Closure>} */
const closures = new Map();

/** @param {string} name */
export function libraryMethod(name) {
  const source = SOURCES.get(name);
  if (source && !closures.has(name)) {
    const parsed = { ...parse(source), isLibrary: true };
    closures.set(name, new Closure(parsed.node, parsed));
  }
  return closures.get(name);
}
