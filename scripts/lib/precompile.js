import { TRANSCENDENTAL } from '../../lib/frontend/graph/graph.js';
import { compile, parse } from '../../lib/frontend/index.js';
import { pack, templates } from '../../lib/frontend/prelude/index.js';

const USES = [
  ...TRANSCENDENTAL.map((name) => `Math.${name}(x, y)`),
  ...['x ** n', 'x % y', 'x % 2', 'x | 0', 'Math.round(x)', 'Math.random()'],
  ...['(n * n + 1) % n', 'Math.floor((n * n) / n)'],
];

/**
 * An esbuild plugin that puts the prelude into the bundle, ready compiled.
 * @param {boolean[]} precisions whether in double, for each that is wanted
 */
export const precompile = (precisions) => ({
  name: 'precompile',
  setup(build) {
    build.onLoad({ filter: /prelude[\\/]precompiled\.js$/ }, () => {
      const kernel = parse(`(x, y, n) => ${USES.map((use) => `(${use})`).join(' + ')}`);
      for (const target of ['js', 'native']) {
        for (const double of precisions) {
          compile(kernel, { args: ['float', 'float', 'int32'], dimensions: 1, double }, target);
        }
      }
      const texts = [...templates].map(([key, template]) => [key, pack(template)]);
      return {
        contents: `export const PRECOMPILED = ${JSON.stringify(Object.fromEntries(texts))};`,
      };
    });
  },
});
