// Figures, names and tables for people to read.

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units each `step` times the last
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return `${Number(value.toPrecision(3))}${units[unit]}`;
}

/** @param {number} ms */
export const formatTime = (ms) => scaled(ms * 1e6, 1000, [' ns', ' µs', ' ms', ' s']);

/** @param {number} bytes */
export const formatBytes = (bytes) => scaled(bytes, 1024, [' B', ' KiB', ' MiB', ' GiB']);

/** @param {number} count */
export const formatRoughly = (count) =>
  scaled(Math.ceil(count), 1000, ['', ' thousand', ' million', ' billion']);

/** @param {number} ratio */
export function formatRatio(ratio) {
  return `${ratio.toFixed(ratio < 10 ? 2 : 1)}x`;
}

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString('en-US');
}

/**
 * Columns whose cells are all figures are set to the right.
 *
 * @param {string[]} headings
 * @param {string[][]} rows
 */
export function formatTable(headings, rows) {
  const columns = headings.map((heading, i) => ({
    width: Math.max(heading.length, ...rows.map((row) => row[i].length)),
    isNumeric: rows.every((row) => /^(\d|-$|$)/.test(row[i])),
  }));
  /** @type {(cell: string, i: number) => string} */
  const pad = (cell, i) => cell[columns[i].isNumeric ? 'padStart' : 'padEnd'](columns[i].width);
  return [headings, ...rows].map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

/** A user's name for something, which must not break a line or steer a terminal. */
export const printable = (name = '') => name.slice(0, 200).replace(/\p{C}/gu, '?');
