// Ways of writing a kernel, and what minifiers and transpilers make of them.

import { wholes } from '../reference.js';

const values = wholes(9, 10, 0, 9);
const on = (name, kernel, rest) => ({ name, kernel, output: [9], args: [values], ...rest });

function activate$1(value, gain = 3) {
  return value * gain + this.thread.x;
}

export default [
  on(
    'minified',
    'function(t){for(var n,r=0,e=!1,o=1/0,i=0;i<t.length;)(n=t[i++])>this.thread.x?(r+=n,e=!0):e||r--,n<o&&(o=n);return n=[r,o],e&&(n[0]*=2),n}',
  ),
  on(
    'a variable reused for a number and an array',
    'function(t){var n=t[this.thread.x],r=n;for(var e=0;e<3;e++)n=[e,r],r+=n[0]*n[1];return r}',
  ),
  on(
    'Babel',
    `function (a) {
      var _this = this;
      function scaled(value) {
        var gain = arguments.length > 1 && arguments[1] !== undefined ? arguments[1] : 3;
        return [value * gain, _this.thread.x];
      }
      var _scaled = scaled(a[this.thread.x]), _scaled2 = _slicedToArray(_scaled, 2), p = _scaled2[0];
      var _loop = function _loop(i) { p += Math.pow(i, 2); };
      for (var i = 0; i < 3; i++) _loop(i);
      return (0, _layers.activate$1)(p, void 0) + scaled.call(this, 1, 5)[0] + Math.max.apply(Math, _scaled);
    }`,
    {
      settings: { functions: [activate$1] },
      plain(a) {
        const { x } = this.thread;
        return (a[x] * 3 + 5) * 3 + x + 5 + Math.max(a[x] * 3, x);
      },
    },
  ),
  on(
    'destructuring and defaults',
    function ([first, , third], gain = 2) {
      const {
        thread: { x },
        constants: { offset, missing = 7 },
      } = this;
      const { abs, PI } = Math;
      const [head, ...tail] = [first, third, x];
      const sum = (...terms) => terms[0] + terms[terms.length - 1];
      return [abs(head - offset) * gain, sum(...tail) + missing, PI];
    },
    { settings: { constants: { offset: 5 } } },
  ),
  on('every assignment operator', function (a) {
    let v = a[this.thread.x];
    v += 9;
    v *= 6;
    v -= 1;
    v %= 17;
    v **= 2;
    v <<= 3;
    v |= 5;
    v ^= 96;
    v &= 1023;
    v >>= 1;
    v >>>= 1;
    v /= 4;
    return [v++, ++v, v--, --v];
  }),
  on('scopes and hoisting', function (a) {
    const x = 1;
    let total = early(2);
    {
      const x = 10;
      total += x;
      for (let x = 0; x < 2; x++) total += x * 100;
    }
    if (a[this.thread.x] > 4) var late = 1000;
    else late = 2000;
    return total + x + late;
    function early(a) {
      return a * 10000;
    }
  }),
  {
    name: 'an arrow, and an argument that is assigned',
    kernel: (a, n) => ((n *= 2), a[1] + n),
    output: [2],
    args: [values, 1.5],
  },
  on(
    'a branch that constants rule out is not compiled',
    function (a) {
      if (this.constants.useBias) return this.constants.bias[0];
      return a[this.thread.x];
    },
    { settings: { constants: { useBias: false } } },
  ),
];
