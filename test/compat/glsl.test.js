// Native functions in GLSL. The expected values are worked out by hand from GLSL ES 3.0's rules.
import t from 'tap';

import { GPU } from '../../lib/index.js';
import { inEveryMode } from '../api/support.js';

/** Each is the body of `vec4 f(float x)` for x = 2, with the result, and what comes before it. */
const CASES = {
  swizzles: [
    'vec3 v = vec3(1, x, 3); v.zx = v.xz; v.g *= 2.; return vec4(v, v.zyx[2]);',
    [3, 4, 1, 3],
  ],
  integers: [
    'int n = -7; uint u = 0u - 1u; return vec4(n / int(x), 65536 * 65537 + 010, u >> 28u, 0x1f % 4 + int(-x * 0.9));',
    [-3, 65544, 15, 2],
  ],
  matrices: [
    'mat2 m = mat2(1, x, 3, 4); return vec4(m * vec2(1, 10), vec2(1, 10) * m);',
    [31, 42, 21, 43],
  ],
  'products of matrices': [
    'mat3x2 a = mat3x2(1, x, 3, 4, 5, 6); mat2 p = a * transpose(a); p[1][0] = mat3(p)[2].z + mat2(x)[1][1]; return vec4(p);',
    [35, 44, 3, 56],
  ],
  inverses: [
    'mat3 m = mat3(x, 0, 0, 1, 4, 0, 3, 5, 8); return vec4(inverse(m) * (m * vec3(1, 2, 3)), determinant(m));',
    [1, 2, 3, 64],
  ],
  geometry: [
    `vec2 down = vec2(0, -1); return vec4(cross(vec3(x, 0, 0), vec3(0, 3, 0)).z, distance(vec2(3, 4) * x, vec2(0)),
      reflect(vec2(1, -x), -down).y + refract(down, -down, 0.5).y, normalize(vec2(0, x)).y + length(refract(vec2(1, 0), -down, x)));`,
    [6, 10, 1, 1],
  ],
  'common functions': [
    'return vec4(mod(-1., x + 1.), mix(vec2(4), vec2(8), .25).x + step(x, 2.), smoothstep(0., 4., x) + fract(-x / 8.), roundEven(x + .5) + clamp(9, 0, 3));',
    [2, 6, 1.25, 5],
  ],
  booleans: [
    'bvec2 b = lessThan(vec2(x), vec2(1, 3)); return vec4(any(b), all(b) ^^ true, mix(vec2(5), vec2(6), not(b)) * float(b != bvec2(true)));',
    [1, 1, 6, 5],
  ],
  'out parameters and overloads': [
    'vec2 v = vec2(x, 5); float whole; swap(v.x, v.y); return vec4(v, modf(x + .5, whole) + whole, kind(1) + kind(1.));',
    [5, 2, 2.5, 30],
    `void swap(inout float a, inout float b) { float c = a; a = b; b = c; }
     int kind(int a) { return 10; } int kind(float a) { return 20; }`,
  ],
  'structs, arrays and globals': [
    `Ray rays[N + 1]; for (int i = 0; i < rays.length(); i++) rays[i] = Ray(vec2(i, W[i % N]), i > 1);
     rays[int(x)].to.y += 1.; count(); count(); return vec4(rays[int(x)].to, rays[2].hit, calls);`,
    [2, 1.5, 1, 2],
    `struct Ray { vec2 to; bool hit; }; const int N = 2; const float W[] = float[](.5, .25);
     int calls = 0; void count() { calls++; }`,
  ],
  'side effects in order': [
    'int i = 0, j = 0; int a = i++ + i++ * 10; bool b = x < 0. && ++j > 0; int c = x > 0. ? i += 5 : j--; return vec4(a, j, c, i);',
    [10, 0, 7, 7],
  ],
  loops: [
    `float a = 0., b = 0., c = 0.; int k = 0; for (vec2 p = vec2(0); length(p) < 4.; p.x += 1.) { if (p.x == x) continue; a += p.x; }
     do { b++; if (b < 3.) continue; } while (b < x); while (k++ < 5) { switch (k) { case 1: case 2: c += 1.; break; default: c += 10.; } }
     return vec4(a, b, c, k);`,
    [4, 2, 32, 6],
  ],
  'the preprocessor, and names that JavaScript keeps': [
    'float Math = TWICE(x), function = 1.; { float Math = 7.; function += Math; } return vec4(sqrt(Math), function, 0, 0);',
    [2, 8, 0, 0],
    '#define TWICE(a) ((a) * 2.)\n#ifdef GL_ES\nprecision highp float;\n#endif\n',
  ],
};

inEveryMode(
  'GLSL means what it says',
  (t, gpu) => {
    for (const [name, [body, expected, before = '']] of Object.entries(CASES)) {
      const nativeFunctions = [{ name: 'f', source: `${before} vec4 f(float x) { ${body} }` }];
      const kernel = gpu.createKernel('function (a) { return f(a[0]); }', {
        output: [1],
        nativeFunctions,
      });
      t.same(
        [...kernel([2])[0]].map((value) => Math.round(value * 1e4) / 1e4 + 0),
        expected,
        name,
      );
    }
  },
  ['js', 'simd', 'gl'],
);

const run = (gpu, call) =>
  gpu.createKernel(`function () { return ${call}; }`, { output: [1] })()[0];

t.test('native functions see each other, and what is injected', async (t) => {
  const gpu = new GPU()
    .injectNative('const float K = 10.; // scale\nint add(int a, int b) { return a + b; }')
    .addNativeFunction('scale', 'vec2 scale(vec2 v) { return v * K; }')
    .addNativeFunction(
      'renamed',
      '/* both */ float both(vec2 v, bool b) { return b ? scale(v).y : 0.; }',
    )
    .addNativeFunction('unused', 'float unused() { not even GLSL }');
  t.equal(run(gpu, 'add(1.9, 2.9)'), 3);
  t.equal(run(gpu, 'scale([1, 2])[0] + renamed([3, 4], true)'), 50);
});

t.test('what cannot be translated is refused, by name', async (t) => {
  const refuses = (body, code, message) =>
    t.throws(() => run(new GPU().addNativeFunction('f', `float f() { ${body} }`), 'f()'), {
      code,
      message,
    });
  refuses(
    'return 1. +;',
    'ERR_KERNEL_SYNTAX',
    /GLSL of "f": It cannot be parsed from here on: return 1\. \+;/,
  );
  refuses('return gl_FragCoord.x;', 'ERR_KERNEL_UNSUPPORTED', /gl_FragCoord is not declared/);
  refuses('return dFdx(1.);', 'ERR_KERNEL_UNSUPPORTED', /no function dFdx\(float\)/);
  refuses('return vec2(1.);', 'ERR_KERNEL_UNSUPPORTED', /Expected float, but this is vec2/);
  refuses('return vec2(1.).z;', 'ERR_KERNEL_UNSUPPORTED', /vec2 has no \.z/);
  refuses('return f();', 'ERR_KERNEL_UNSUPPORTED', /f calls itself/);
  refuses('float a[99999999]; return 1.;', 'ERR_KERNEL_UNSUPPORTED', /constant size/);
});
