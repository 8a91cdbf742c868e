// Puts the core's account of a launch into a sentence.

import { REASONS } from '../../core/enums.js';
import { formatTime } from '../../core/format.js';

/**
 * @param {import('./addon.js').Report} report
 * @param {import('./devices.js').Devices} devices
 */
export function runOf(report, devices) {
  const { backend, name } = devices.at(report.device);
  const reason = explain(report, devices);
  return { backend, device: name, reason, bytesCopied: report.bytesCopied };
}

/**
 * @param {import('./addon.js').Report} report of a kernel that is placed automatically
 * @param {import('./devices.js').Devices} devices
 */
export function gpuUseOf({ device, reason }, devices) {
  if (devices.at(device).type !== 'cpu') return 'used';
  return ['notWorthIt', 'preparing', 'fastest', 'trial', 'audit'].includes(REASONS[reason])
    ? 'possible'
    : 'none';
}

/**
 * @param {import('../../placement/advice.js').SingleAdvice} advice
 * @param {import('./addon.js').Report} report
 */
export function advise(advice, { seconds, singleSeconds }) {
  advice.review(seconds * 1000, singleSeconds * 1000);
}

/**
 * @param {import('./addon.js').Report} report
 * @param {import('./devices.js').Devices} devices
 */
function explain({ device, rival, cpuThreads, reason, seconds, rivalSeconds }, devices) {
  /** @param {number} number */
  const nameOf = (number) => {
    const { backend, name, type } = devices.at(number);
    return type === 'cpu' ? backend : `${name} (${backend})`;
  };
  let where = nameOf(device);
  if (devices.at(device).type === 'cpu') {
    where += ` with ${['all threads', 'one thread'][cpuThreads] ?? `${cpuThreads} threads`}`;
  }
  const ran = `It ran on ${where}${seconds > 0 ? `, in about ${formatTime(seconds * 1000)}` : ''}`;
  const other = rival < 0 ? '' : `${nameOf(rival)} would take ${formatTime(rivalSeconds * 1000)}`;

  switch (REASONS[reason]) {
    case 'pinned':
      return `${ran}, because it is pinned there.`;
    case 'noGpu':
      return `${ran}; there is no GPU that can run it.`;
    case 'notWorthIt':
      return other
        ? `${ran}; ${other}, but the work so far would not pay for compiling.`
        : `${ran}; the work so far would not pay for starting a GPU driver.`;
    case 'preparing':
      return other
        ? `${ran}; ${other}, and its code is being compiled in the background.`
        : `${ran}, while GPU drivers start in the background.`;
    case 'fastest':
      return `${ran}; ${other}, transfers included.`;
    case 'trial':
      return `${ran}, to check that estimate; ${other}.`;
    case 'reproducible':
      return `${ran}; a reproducible kernel stays on one backend.`;
    case 'fallback':
      return `${ran}, because ${nameOf(rival)} failed.`;
    case 'audit':
      return `${ran}, to check the result of ${nameOf(rival)} before trusting it.`;
    case 'needsDoubles':
      return `${ran}; it needs doubles, which ${nameOf(rival)} lacks. With precision: 'single' it could run there.`;
  }
}
