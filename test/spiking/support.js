import { loadModel, rmse } from '../../examples/lib/model.js';

export const features = () => loadModel(new URL('fixtures/features.json', import.meta.url));

/** One of the networks of nengo/cases.py, with Nengo's results. */
export const fromNengo = (name) =>
  loadModel(new URL(`fixtures/nengo/${name}.json`, import.meta.url));

export const modelOf = (parts) => ({
  ...{
    format: 'spiking-model-1',
    dt: 0.001,
    populations: [],
    nodes: [],
    connections: [],
    probes: [],
  },
  ...parts,
});

/** One node, with a probe of the same name. */
export const probedNode = (node) =>
  modelOf({
    nodes: [{ id: 'x', ...node }],
    probes: [{ label: 'x', from: 'x', dimensions: node.dimensions, tau: null }],
  });

/** The RMS of the differences, as a share of that of `expected`. */
export function relativeError(actual, expected) {
  if (actual.length !== expected.length || actual.some(Number.isNaN)) return Infinity;
  const error = actual.length > 0 ? rmse(actual, expected) : 0;
  return error && error / rmse(expected, [0]);
}
