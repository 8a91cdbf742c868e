// The workloads in OpenCL C, as a GPU programmer would write them in float32 without tuning for one
// card: products are tiled in local memory and registers, and a workgroup shares a long row.
//
// Each has `params` after the result `out`, a `body`, and perhaps a `group` and the `cells` of the
// result that one stands for. W, H and D are the result's size, and a workload's constants are
// macros in capitals.

/** `value` is the cell's, given x, y, z and the flat index i. */
const eachCell = (params, value, statements = '') => ({
  params,
  body: `int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= W || y >= H) return;
    int i = (z * H + y) * W + x;
    ${statements}
    out[i] = ${value};`,
});

/** Tiles of 64 by 64 cells, 4 by 4 to a thread. `left` is in terms of y and k; `right`, k and x. */
function tiled(params, depth, left, right, options = {}) {
  const { zero = '0.0f', step = 'mad(p, q, sum)', finish = 'sum' } = options;
  return {
    params,
    group: [16, 16, 1],
    cells: [64, 64, 1],
    body: `local float lefts[16][65], rights[16][64];
      int u = get_local_id(0), v = get_local_id(1), z = get_group_id(2);
      int x0 = get_group_id(0) * 64, y0 = get_group_id(1) * 64;
      float sums[4][4];
      for (int j = 0; j < 4; j++) for (int i = 0; i < 4; i++) sums[j][i] = ${zero};
      for (int k0 = 0; k0 < ${depth}; k0 += 16) {
        for (int i = 0; i < 4; i++) {
          int k = k0 + u, y = y0 + v + 16 * i, x = x0 + u + 16 * i;
          lefts[u][v + 16 * i] = k < ${depth} && y < H ? ${left} : ${zero};
          k = k0 + v;
          rights[v][u + 16 * i] = k < ${depth} && x < W ? ${right} : ${zero};
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) for (int j = 0; j < 4; j++) for (int i = 0; i < 4; i++) {
          float p = lefts[k][v + 16 * j], q = rights[k][u + 16 * i], sum = sums[j][i];
          sums[j][i] = ${step};
        }
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      for (int j = 0; j < 4; j++) for (int i = 0; i < 4; i++) {
        int x = x0 + u + 16 * i, y = y0 + v + 16 * j;
        float sum = sums[j][i];
        if (x < W && y < H) out[(z * H + y) * W + x] = ${finish};
      }`,
  };
}

/** Leaves in every thread's `a` what a workgroup of 64 makes of its terms. */
function acrossGroup(count, term, { zero = '0.0f', join = 'a + b' } = {}) {
  return `a = ${zero};
    for (int k = own; k < ${count}; k += 64) { ${term}; a = ${join}; }
    for (int step = 32; step > 0; step /= 2) {
      parts[own] = a;
      barrier(CLK_LOCAL_MEM_FENCE);
      b = parts[own ^ step];
      a = ${join};
      barrier(CLK_LOCAL_MEM_FENCE);
    }`;
}

/** A workgroup for each x. `term` is in terms of k, and `join` of a and b. */
function shared(params, count, term, options = {}) {
  const { type = 'float', give = 'out[x] = a' } = options;
  return {
    params,
    group: [64, 1, 1],
    cells: [1, 1, 1],
    body: `local ${type} parts[64];
      int x = get_group_id(0), own = get_local_id(0);
      ${type} a, b;
      ${acrossGroup(count, term, options)}
      if (own == 0) ${give};`,
  };
}

/** A workgroup for each row of `values`. The `value` of cell k may use its `first` sum, and `a`. */
const eachRow = (params, [first, second], value) => ({
  params,
  group: [64, 1, 1],
  cells: [2 ** 30, 1, 1],
  body: `local float parts[64];
    int y = get_group_id(1), own = get_local_id(0);
    global const float *row = values + y * W;
    float a, b;
    ${first}
    float first = a;
    ${second}
    for (int k = own; k < W; k += 64) out[y * W + k] = ${value};`,
});

const floats = (...names) => names.map((name) => `global const float *restrict ${name}`).join(', ');
const AB = floats('a', 'b');

/** The steps of z * z + c until `goesOn` fails. */
const escape = (start, goesOn, c) => `${start} int steps = 0;
  for (; ${goesOn}; steps++) {
    float next = p * p - q * q + ${c[0]};
    q = 2 * p * q + ${c[1]};
    p = next;
  }`;

/** A sum over the square of this radius around the cell, at (p, q). */
const around = (radius, term) => `float sum = 0;
  for (int j = -${radius}; j <= ${radius}; j++) for (int k = -${radius}; k <= ${radius}; k++) {
    int p = x + k, q = y + j;
    ${term};
  }`;
const INSIDE = 'p >= 0 && p < W && q >= 0 && q < H';

const KERNELS = {
  subtract: eachCell(AB, 'a[i] - b[i]'),
  transcendental: eachCell(AB, 'log(a[i]) * sin(b[i]) + 1 / (1 + exp(-a[i] * b[i]))'),
  matmul: tiled(AB, 'N', 'a[y * N + k]', 'b[k * N + x]'),
  mandelbrot: eachCell(
    'float scale',
    'steps',
    escape('float p = 0, q = 0;', 'steps < 256 && p * p + q * q <= 4', [
      '(x * scale - 2)',
      '(y * scale - 1.5f)',
    ]),
  ),
  blur: eachCell(
    AB,
    'sum',
    around(2, 'sum += a[clamp(q, 0, LAST) * W + clamp(p, 0, LAST)] * b[(j + 2) * 5 + k + 2]'),
  ),
  potential: shared(
    floats('px', 'py', 'pz', 'mass'),
    'N',
    `float3 d = (float3)(px[k] - px[x], py[k] - py[x], pz[k] - pz[x]);
     b = mass[k] * rsqrt(dot(d, d) + 0.01f)`,
  ),
  'matmul-flat-odd': tiled(`${AB}, int n, int m`, 'n', 'a[y * n + k]', 'b[k * m + x]'),
  'matmul-transposed-right': tiled(AB, 'N', 'a[y * N + k]', 'b[x * N + k]'),
  'matmul-transposed-left': tiled(AB, 'SAMPLES', 'a[k * H + y]', 'b[k * W + x]'),
  'matmul-bias-relu': tiled(floats('a', 'b', 'c'), 'INPUTS', 'a[y * INPUTS + k]', 'b[k * W + x]', {
    finish: 'fmax(sum + c[x], 0.01f * (sum + c[x]))',
  }),
  'matmul-batched': tiled(AB, 'N', 'a[(z * N + y) * N + k]', 'b[(z * N + k) * N + x]'),
  matvec: shared(`${floats('m', 'v')}, int n`, 'n', 'b = m[x * n + k] * v[k]'),
  'matvec-transposed': eachCell(
    `${AB}, int n`,
    'sum',
    'float sum = 0; for (int k = 0; k < n; k++) sum += a[k] * b[k * W + x];',
  ),
  'stencil-heat': eachCell(
    `${floats('u')}, float rate`,
    `x == 0 || y == 0 || x == W - 1 || y == H - 1
      ? u[i] : u[i] + rate * (u[i - W] + u[i + W] + u[i - 1] + u[i + 1] - 4 * u[i])`,
  ),
  'stencil-convolution': eachCell(
    AB,
    'sum',
    around(
      'RADIUS',
      `if (${INSIDE}) sum += a[q * W + p] * b[(j + RADIUS) * (2 * RADIUS + 1) + k + RADIUS]`,
    ),
  ),
  'stencil-life': eachCell(
    'global const uchar *restrict cells',
    'sum == 3 ? 1 : sum == 2 ? cells[i] : 0',
    around(1, `if ((j || k) && ${INSIDE}) sum += cells[q * W + p]`),
  ),
  'stencil-fir': eachCell(
    `${AB}, int taps`,
    'sum',
    'float sum = 0; for (int k = 0; k < min(taps, x + 1); k++) sum += b[k] * a[x - k];',
  ),
  'stencil-3d': eachCell(
    floats('u'),
    `-6 * u[i] + (x > 0 ? u[i - 1] : 0) + (x < LAST ? u[i + 1] : 0) + (y > 0 ? u[i - W] : 0) +
      (y < LAST ? u[i + W] : 0) + (z > 0 ? u[i - W * H] : 0) + (z < LAST ? u[i + W * H] : 0)`,
  ),
  'records-distance': eachCell(
    `${floats('points')}, float p, float q, float r`,
    'sqrt(dot(d, d))',
    'float3 d = vload3(i, points) - (float3)(p, q, r);',
  ),
  'records-luminance': eachCell(
    'global const uchar4 *restrict pixels, int width',
    '0.299f * pixel.x + 0.587f * pixel.y + 0.114f * pixel.z',
    'uchar4 pixel = pixels[i];',
  ),
  'records-gravity': shared(
    'global const float4 *restrict bodies, int count',
    'count',
    `float4 other = bodies[k];
     float3 d = other.xyz - bodies[x].xyz;
     float r = rsqrt(dot(d, d) + 0.01f);
     b = other.w * r * r * r * d`,
    { type: 'float3', give: 'vstore3(a, x, out)' },
  ),
  'strided-max-pool': eachCell(
    'global const float2 *restrict image',
    'fmax(most.x, most.y)',
    'float2 most = fmax(image[2 * y * W + x], image[(2 * y + 1) * W + x]);',
  ),
  'gathered-resize': eachCell(
    `${floats('image')}, float scale`,
    'mix(mix(at[0], at[1], u), mix(at[WIDTH0], at[WIDTH0 + 1], u), v)',
    `int p = x * scale, q = y * scale;
     float u = x * scale - p, v = y * scale - q;
     global const float *at = image + q * WIDTH0 + p;`,
  ),
  'search-nearest-centre': eachCell(
    'global const float2 *restrict points, global const float2 *restrict centres, int count',
    'best',
    `int best = 0;
     float least = INFINITY;
     for (int k = 0; k < count; k++) {
       float2 d = points[i] - centres[k];
       if (dot(d, d) < least) { least = dot(d, d); best = k; }
     }`,
  ),
  'search-row-argmin': shared(
    floats('costs'),
    'COLUMNS',
    'b = (float2)(costs[x * COLUMNS + k], k)',
    {
      type: 'float2',
      zero: 'INFINITY',
      join: 'b.x < a.x || (b.x == a.x && b.y < a.y) ? b : a',
      give: 'out[x] = a.y',
    },
  ),
  'search-shortest-paths': tiled(floats('a'), 'N', 'a[y * N + k]', 'a[k * N + x]', {
    zero: 'INFINITY',
    step: 'fmin(sum, p + q)',
    finish: 'fmin(sum, a[y * N + x])',
  }),
  'search-binary': eachCell(
    `${AB}, int count`,
    'low',
    `int low = 0;
     for (int high = count; low < high;) {
       int middle = (low + high) >> 1;
       if (a[middle] < b[i]) low = middle + 1; else high = middle;
     }`,
  ),
  'search-julia': eachCell(
    'float cx, float cy, int limit',
    'steps',
    escape(
      'float p = 3.0f * x / W - 1.5f, q = 2.0f * y / H - 1;',
      'steps < limit && p * p + q * q < 4',
      ['cx', 'cy'],
    ),
  ),
  'pow-srgb': eachCell(
    `${floats('a')}, float gamma`,
    'a[i] <= 0.04045f ? a[i] / 12.92f : powr((a[i] + 0.055f) / 1.055f, gamma)',
  ),
  'tanh-gelu': eachCell(
    floats('a'),
    '0.5f * a[i] * (1 + tanh(0.7978846f * (a[i] + 0.044715f * a[i] * a[i] * a[i])))',
  ),
  haversine: eachCell(
    `${AB}, float latitude, float longitude`,
    '2 * 6371 * atan2(sqrt(h), sqrt(1 - h))',
    `float north = sin((a[i] - latitude) / 2), east = sin((b[i] - longitude) / 2);
     float h = north * north + cos(latitude) * cos(a[i]) * east * east;`,
  ),
  'saxpy-odd': eachCell(`float scale, ${AB}`, 'scale * a[i] + b[i]'),
  'integer-monte-carlo': eachCell(
    'global const uint *restrict seeds',
    'hits',
    `uint state = seeds[i], hits = 0;
     for (int k = 0; k < DRAWS; k++) {
       state ^= state << 13;
       state ^= state >> 17;
       state ^= state << 5;
       uint p = state & 1023, q = state >> 10 & 1023;
       hits += p * p + q * q < 1024 * 1024;
     }`,
  ),
  'sums-softmax': eachRow(
    floats('values'),
    [
      acrossGroup('W', 'b = row[k]', { zero: '-INFINITY', join: 'fmax(a, b)' }),
      acrossGroup('W', 'b = exp(row[k] - first)'),
    ],
    'W * exp(row[k] - first) / a',
  ),
  'sums-normalise': eachRow(
    floats('values', 'gains'),
    [acrossGroup('W', 'b = row[k] / W'), acrossGroup('W', 'b = row[k] - first; b *= b')],
    'gains[k] * (row[k] - first) * rsqrt(a / W + 1e-5f)',
  ),
  'sums-sparse-rows': eachCell(
    `global const int *restrict starts, global const int *restrict columns, ${AB}`,
    'sum',
    'float sum = 0; for (int k = starts[i]; k < starts[i + 1]; k++) sum += a[k] * b[columns[k]];',
  ),
};

/** A workload's source and the shape of its launch, or undefined if it would take several launches. */
export function kernelFor({ name, settings: { output, constants = {} }, shapes }) {
  const written = KERNELS[name] ?? KERNELS[name.replace(/-\d+[km]?$/, '')];
  if (!written) return undefined;
  const [W, H = 1, D = 1] = output;
  const { params, body, group = H > 1 ? [32, 8, 1] : [256, 1, 1], cells = group } = written;
  const macros = Object.entries({ ...constants, W, H, D, WIDTH0: shapes?.[0]?.[0] ?? 0 }).map(
    ([macro, value]) => `#define ${macro.toUpperCase()} ${value}\n`,
  );
  return {
    source: `${macros.join('')}kernel void run(global float *restrict out, ${params}) {\n${body}\n}\n`,
    isWhole: params.split(', ').map((param) => param.startsWith('int ')),
    threads: [W, H, D].map((size, axis) => Math.ceil(size / cells[axis]) * group[axis]),
    group,
  };
}
