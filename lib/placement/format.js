// Figures for people to read.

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
export const formatCount = (count) =>
  scaled(Math.ceil(count), 1000, ['', ' thousand', ' million', ' billion']);
