// On a GPU, one workgroup runs each long loop of these kernels together, with neighbouring threads on
// neighbouring elements. So an op needs few launches, and the same few programs at every length.

/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */

/** Elements for a workgroup at the least, and workgroups beyond which each takes more instead. */
export const [LEAST_BLOCK, MOST_BLOCKS] = [4096, 2048];

/** @param {number} length */
export const blockFor = (length) => LEAST_BLOCK * Math.ceil(length / (LEAST_BLOCK * MOST_BLOCKS));

/**
 * Whether to record those kernels. A CPU would run them too, but more slowly than the others.
 * @param {Recorder} plan
 * @param {string} [type] of any sums that they would regroup
 */
export function usesGroups({ gpu: { session, defaults } }, type = 'int32') {
  if (session.placement !== 'pinned' || (defaults.reproducible && type.startsWith('float'))) {
    return false;
  }
  const backend = session.context()?.device?.backend;
  return backend === 'opencl' || backend === 'gl';
}
