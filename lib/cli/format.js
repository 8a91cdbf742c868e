// Numbers and tables for a terminal.

export { formatBytes, formatTime } from '../placement/format.js';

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
