import t from 'tap';

import { canTest, instructionSets } from '../conformance/backends.js';
import { resultOf } from '../memory/support.js';

const NAMES = { avx2: 'AVX2', avx512: 'AVX-512' };

function driver({ GPU }) {
  return GPU.devices().find(({ backend }) => backend === 'simd').driver;
}

function failure({ GPU }, { mode }) {
  try {
    new GPU({ mode }).createKernel('function () { return Math.sin(this.thread.x); }', {
      output: [1 << 20],
    })();
  } catch ({ code, message }) {
    return { code, message };
  }
}

function reproducibleResults({ GPU }) {
  const data = Float32Array.from({ length: 1003 }, (_, i) => 3 * Math.sin(i) ** 3);
  return ['single', 'double'].map((precision) => {
    const kernel = new GPU({ mode: 'simd', precision }).createKernel(
      function (a) {
        let sum = 0;
        for (let i = 0; i < 1003; i++) {
          const d = a[i] - a[this.thread.x];
          sum += (Math.exp(-d) * Math.cos(a[i])) / Math.sqrt(d * d + 0.1);
        }
        return sum;
      },
      { output: [37], reproducible: true },
    );
    return [...kernel(data)];
  });
}

/** The worst error in ulp, halved for the cube, which is allowed twice as much. */
function quotientsOfRoots({ GPU }, { precision }) {
  const special = [0, -0, -1, NaN, Infinity, 1e-42, 3e38];
  const data = Float32Array.from({ length: 4000 }, (_, i) => special[i] ?? 1.01 ** (i - 2000));
  const kernel = new GPU({ mode: 'simd', precision }).createKernel(
    function (a, counts) {
      let once = 0;
      let cubed = 0;
      let softened = 0;
      for (let i = 0; i < counts[0]; i++) {
        const x = a[this.thread.x + i];
        once += 3 / Math.sqrt(x);
        cubed += 3 / (x * Math.sqrt(x));
        softened += 3 / Math.sqrt(x * x + 0.5);
      }
      return [once, cubed, softened];
    },
    { output: [data.length] },
  );
  const round = precision === 'single' ? Math.fround : Number;
  const errorOf = (actual, exact) => {
    if (Object.is(actual, Math.fround(exact))) return 0;
    return Math.abs(actual - exact) / 2 ** (Math.floor(Math.log2(exact)) - 23) || 1e9;
  };
  const errors = kernel(data, Int32Array.of(1)).flatMap(([once, cubed, softened], i) => [
    errorOf(softened, 3 / Math.sqrt(round(data[i] * data[i] + 0.5))),
    errorOf(once, 3 / Math.sqrt(data[i])),
    errorOf(cubed, 3 / (data[i] * Math.sqrt(data[i]))) / 2,
  ]);
  return Math.min(Math.max(...errors), 1e9);
}

t.test(
  'dividing by a square root in a loop is within 4 ulp in single, and exact in double',
  async (t) => {
    if (!canTest(t, 'simd')) return;
    for (const isa of instructionSets()) {
      const worst = (precision) =>
        resultOf(t, quotientsOfRoots, { precision }, { BREAKEVEN_ISA: isa });
      t.ok(worst('single') <= 4, isa);
      t.equal(worst(undefined), 0, isa);
    }
  },
);

t.test('BREAKEVEN_ISA pins each instruction set that the processor has', async (t) => {
  if (!canTest(t, 'simd')) return;
  for (const [isa, name] of Object.entries(NAMES)) {
    const env = { BREAKEVEN_ISA: isa };
    if (instructionSets().includes(isa)) {
      t.match(resultOf(t, driver, {}, env), `${name}, `);
    } else if (!process.env.BREAKEVEN_ISA) {
      const error = { code: 'ERR_SETTING', message: `${name}, which this processor lacks` };
      t.match(resultOf(t, failure, {}, env), error);
    }
  }
});

t.test('any other name is an error, whether or not a mode is pinned', async (t) => {
  if (!canTest(t, 'simd')) return;
  for (const mode of [undefined, 'simd']) {
    t.match(resultOf(t, failure, { mode }, { BREAKEVEN_ISA: 'sse' }), {
      code: 'ERR_SETTING',
      message: 'BREAKEVEN_ISA must be avx2 or avx512, not "sse"',
    });
  }
});

t.test('reproducible results are the same on every instruction set', async (t) => {
  if (instructionSets().length < 2) return t.pass('both', { skip: 'this processor has just one' });
  const [best, other] = instructionSets().map((isa) =>
    resultOf(t, reproducibleResults, {}, { BREAKEVEN_ISA: isa }),
  );
  t.strictSame(best, other);
});
