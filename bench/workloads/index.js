// Each workload is written twice: as the kernel that a user would write, and as the plain loop that
// a careful programmer would, which is also the reference for its values.
//
//   data()       the arguments, as numbers and flat typed arrays; plain arrays only in `awkward`
//   shapes       for each argument that the kernel indexes in 2D or 3D, its size, x first
//   settings     for createKernel
//   strayCells   the share of cells that may differ because float32 takes another branch
import { awkward } from './awkward.js';
import { core, large } from './core.js';
import { elementwise } from './elementwise.js';
import { products } from './products.js';
import { records } from './records.js';
import { reductions } from './reductions.js';
import { searches } from './searches.js';
import { stencils } from './stencils.js';

const sets = {
  core,
  wide: { ...products, ...stencils, ...records, ...searches, ...elementwise, ...reductions },
  awkward,
  large,
};

export const workloads = Object.entries(sets).flatMap(([set, members]) =>
  Object.entries(members).map(([name, workload]) => ({ name, set, ...workload })),
);

/** The workload's arguments, if `float64` with its floats in that type. */
export function dataFor(workload, float64 = false) {
  const widen = (value) =>
    float64 && value instanceof Float32Array ? new Float64Array(value) : value;
  return workload.data().map(widen);
}

/** The workloads that `filters` name: each is a set, a whole name or a part of some names. */
export function selectWorkloads(filters) {
  const chosen = (filters.length > 0 ? filters : ['core', 'wide', 'awkward']).flatMap((filter) => {
    const exact = workloads.filter(({ name, set }) => name === filter || set === filter);
    if (exact.length > 0) return exact;
    const partial = workloads.filter(({ name, set }) => set !== 'large' && name.includes(filter));
    if (partial.length > 0) return partial;
    throw new Error(`No workload matches "${filter}". --list shows them all.`);
  });
  return [...new Set(chosen)];
}
