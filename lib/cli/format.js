// Numbers and tables for a terminal.

/** @param {number} value */
const threeFigures = (value) => Number(value.toPrecision(3));

/** @param {number} ms */
export function formatTime(ms) {
  const rounded = threeFigures(ms);
  if (rounded < 0.001) return `${threeFigures(ms * 1e6)} ns`;
  if (rounded < 1) return `${threeFigures(ms * 1e3)} µs`;
  return rounded < 1000 ? `${rounded} ms` : `${threeFigures(ms / 1e3)} s`;
}

/** @param {number} ratio */
export function formatRatio(ratio) {
  return `${ratio.toFixed(ratio < 10 ? 2 : 1)}x`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const mebibytes = bytes / 2 ** 20;
  return mebibytes < 1024 ? `${Math.round(mebibytes)} MiB` : `${(mebibytes / 1024).toFixed(1)} GiB`;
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
