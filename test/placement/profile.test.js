import t from 'tap';

import { GPU } from '../../lib/index.js';
import { Profile } from '../../lib/api/profile.js';
import { NATIVE, onEach } from '../memory/support.js';

const ON_GPU = { backend: 'opencl', device: 'Some GPU' };
const NAME = 'a"\n\u001b';
const EVENTS = [
  { kind: 'upload', name: NAME, ...ON_GPU, start: 101, ms: 0.25, bytes: 4096 },
  { kind: 'kernel', name: NAME, ...ON_GPU, start: 102, ms: 2, deviceMs: 1.5, bytes: 8192 },
  { kind: 'kernel', name: NAME, ...ON_GPU, start: 105, ms: 1, deviceMs: 0.5, bytes: 8192 },
  { kind: 'kernel', name: 'b', backend: 'js', device: 'V8', start: 107, ms: 0.0005, bytes: 16 },
];
const profile = new Profile(EVENTS, { result: 0, start: 100, ms: 8 });

t.test('the table sums events, longest first', async (t) => {
  t.strictSame(`${profile}`.split('\n'), [
    'what    kernel  backend  count    time  on device   bytes',
    'kernel  a"??    opencl       2    3 ms       2 ms  16 KiB',
    'upload  a"??    opencl       1  250 µs              4 KiB',
    'kernel  b       js           1  500 ns               16 B',
    'in all                            8 ms',
  ]);
});

t.test('the trace has a span for each event, on its device’s track', async (t) => {
  const { traceEvents } = JSON.parse(JSON.stringify(profile.trace()));
  t.match(traceEvents[1], { name: NAME, ph: 'X', ts: 2000, dur: 2000, args: { deviceMs: 1.5 } });
  const title = traceEvents.find(({ ph, tid }) => ph === 'M' && tid === traceEvents[3].tid);
  t.equal(title.args.name, 'js: V8');
});

onEach(NATIVE, 'a real profile has each kernel and transfer', async (t, mode) => {
  const gpu = new GPU({ mode });
  const values = new Float32Array(4096);
  const [now, later] = [false, true].map((asyncMode) =>
    gpu.createKernel('function half(a) { return a[this.thread.x] / 2; }', {
      output: [values.length],
      asyncMode,
    }),
  );
  now(values);
  const { events } = await gpu.profile(() => later(now(values)));
  const transfers = mode === 'simd' ? ['kernel'] : ['upload', 'kernel', 'download'];
  t.strictSame(
    events.map(({ kind }) => kind),
    [...transfers, 'copy', ...transfers],
  );
  const kernel = events.find(({ kind }) => kind === 'kernel');
  t.match(kernel, { name: 'half', backend: mode, bytes: 2 * values.byteLength });
  if (mode === 'opencl') t.type(kernel.deviceMs, 'number');
  t.strictSame(gpu.profile(() => {}).events, []);
});
