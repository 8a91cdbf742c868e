import path from 'node:path';

import t from 'tap';

import { GPU } from '../../lib/index.js';
import { inRoot, run } from '../../scripts/lib/project.js';
import { canTest } from '../conformance/backends.js';
import { breakeven } from './breakeven.js';

const onLinux = { skip: process.platform !== 'linux' && 'hides Linux drivers' };
const withoutFigures = (devices) => devices.map(({ id, name, type }) => ({ id, name, type }));

t.test('devices lists what GPU.devices() does', async (t) => {
  const expected = GPU.devices();
  const listed = JSON.parse(breakeven(['devices', '--json']).stdout);
  t.strictSame(withoutFigures(listed), withoutFigures(expected));
  const lines = breakeven(['devices']).stdout.split('\n');
  for (const { id, name } of expected) {
    t.ok(
      lines.some((line) => line.startsWith(id) && line.endsWith(name)),
      id,
    );
  }
});

t.test('doctor runs its kernel on every device', async (t) => {
  const { status, stdout } = breakeven(['doctor', '--json'], { env: { BREAKEVEN_DEVICE: 'none' } });
  const { backends, advice } = JSON.parse(stdout);
  const tried = backends.flatMap(({ devices }) => devices);
  t.equal(status, 0);
  t.strictSame(
    tried.filter(({ fault }) => fault),
    [],
  );
  t.strictSame(
    new Set(tried.map(({ id }) => id)),
    new Set([
      'js',
      ...(canTest(t, 'wasm') ? ['wasm:0'] : []),
      ...GPU.devices().map(({ id }) => id),
    ]),
  );
  t.match(advice.at(-1), 'BREAKEVEN_DEVICE pins programs to "none"');
  if (process.env.BREAKEVEN_REQUIRE_BACKENDS) {
    t.strictSame(
      backends.filter(({ devices }) => devices.length === 0),
      [],
    );
  }
});

t.test('doctor --check names the check that a driver gets wrong', async (t) => {
  if (!canTest(t, 'opencl') || process.platform !== 'linux') return;
  run('make', ['-s', '-C', 'test/core', 'stand_in']);
  const env = {
    LD_LIBRARY_PATH: inRoot('test/core/build/stand_in'),
    STAND_IN_DEVICE: 'iris',
    STAND_IN_FROM: 'ATOMIC_ADD(w',
    STAND_IN_TO: 'if (LOCAL_ID(0) > 1u) ATOMIC_ADD(w',
    BREAKEVEN_CACHE_DIR: t.testdir(),
  };
  const { status, stdout } = breakeven(['doctor', '--check'], { env });
  t.equal(status, 1);
  t.match(stdout, /^breakeven \d.*, Node.js \d/);
  t.match(stdout, /^ok +simd.*\n(.*\n)? +(\d+) of \2 checks passed/m);
  t.match(stdout, /^FAILED +opencl[^]*\n +atomic additions: \d+ of 100 values differ/m);
  t.equal(stdout.match(/ differ|^FAILED/gm).length, 2, 'and no other');
});

t.test('doctor says why drivers are missing, and what to install', onLinux, async (t) => {
  const empty = t.testdir();
  const env = { OCL_ICD_VENDORS: empty, __EGL_VENDOR_LIBRARY_DIRS: empty };
  const { status, stdout } = breakeven(['doctor'], { env });
  t.equal(status, 0, 'a missing driver is no failure');
  t.match(stdout, /^missing +opencl +.*OpenCL/m);
  t.match(stdout, /^missing +gl +.*EGL/m);
  t.match(stdout, 'ocl-icd-libopencl1');
});

t.test('doctor says why the addon does not load', async (t) => {
  const folder = t.testdir({ 'broken.node': 'not a binary' });
  const { stdout } = breakeven(['doctor'], {
    env: { BREAKEVEN_ADDON: path.join(folder, 'broken.node') },
  });
  t.match(stdout, /^ok +js /m);
  t.match(stdout, /^missing +simd [^]*broken\.node/m);
});

t.test('doctor outlives a backend that crashes', async (t) => {
  const folder = t.testdir({
    'crash.cjs': `if (process.argv.at(-1) === 'opencl' || process.argv.at(-1) === 'gl') process.kill(process.pid, 'SIGKILL');`,
  });
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(path.join(folder, 'crash.cjs'))}` };
  const { status, stdout } = breakeven(['doctor'], { env });
  t.equal(status, 1);
  t.match(stdout, /^FAILED +opencl +.*SIGKILL/m);
  t.match(stdout, /^FAILED +gl /m);
});

t.test('usage', async (t) => {
  t.match(breakeven([]), { status: 0, stdout: /^Usage: breakeven/ });
  t.match(breakeven(['--version']), { status: 0, stdout: /^\d+\.\d+\.\d+\n$/ });
  t.match(breakeven(['device']), { status: 1, stderr: /^breakeven: There is no command "device"/ });
  t.match(breakeven(['devices', '--jsn']), {
    status: 1,
    stderr: /^breakeven: Unknown option '--jsn'/,
  });
});
