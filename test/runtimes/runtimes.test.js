// The bundle and the addon on each runtime that is supported. RUNTIME=pattern picks among them.
import { spawnSync } from 'node:child_process';

import t from 'tap';

import { inRoot } from '../../scripts/lib/project.js';
import { provideBun, provideDeno, provideNode } from '../../scripts/lib/tools.js';
import { canTest } from '../conformance/backends.js';
import { toolOrSkip, userEnv } from '../package/support.js';

const TIMEOUT_MS = 10 * 60_000;
t.setTimeout(TIMEOUT_MS);

/** Each gives the command that runs a script. */
const RUNTIMES = {
  'Node.js 22': () => [provideNode('22.22.3')],
  'Node.js 24': () => [provideNode('24.16.0')],
  // The last whose V8 aborts on a large step of external memory.
  'Node.js 26': () => [provideNode('26.8.2')],
  Bun: () => [provideBun()],
  Deno: () => [provideDeno(), 'run', '--allow-read', '--allow-env', '--allow-ffi', '--allow-sys'],
};

const env = {
  ...userEnv,
  BREAKEVEN_CACHE_DIR: inRoot('build/cache'),
  DENO_NO_UPDATE_CHECK: '1',
  DO_NOT_TRACK: '1',
};

function check(t, name, [command, ...options]) {
  const run = (...args) =>
    spawnSync(command, [...options, inRoot('test/runtimes/scenarios.js'), ...args], {
      env,
      encoding: 'utf8',
      timeout: 120_000,
      killSignal: 'SIGKILL',
    });
  const resultOf = (...args) => {
    const { status, signal, stdout, stderr } = run(...args);
    t.strictSame({ status: signal ?? status, stderr }, { status: 0, stderr: '' }, args[0]);
    return JSON.parse(stdout || '{}');
  };

  const { ran, failures } = resultOf('conformance');
  t.ok(ran > 0);
  t.strictSame(failures, []);
  const loops = [
    'dropped',
    'limited',
    ...(name.startsWith('Node') ? ['droppedWithFixedFlags'] : []),
  ];
  for (const loop of loops) {
    const { last, megabytes } = resultOf(loop);
    t.equal(last, 250);
    t.ok(megabytes < 600, `a gigabyte of textures left ${Math.round(megabytes)} MB`);
  }
  t.strictSame(resultOf('later'), [2, 15_000]);
  t.strictSame(resultOf('workers'), [0, 1, 2]);
  t.match(run('exit'), { status: 7, stderr: /^$/ }, 'it exits with work queued');
  const drivers = ['opencl', 'gl'].filter((mode) => canTest(t, mode));
  t.strictSame(
    resultOf('drivers', ...drivers),
    drivers.map(() => 3),
  );
}

for (const [name, provide] of Object.entries(RUNTIMES)) {
  if (!new RegExp(process.env.RUNTIME ?? '').test(name)) continue;
  const { tool: command, skip } = toolOrSkip(provide);
  await t.test(name, { skip, timeout: TIMEOUT_MS }, async (t) => {
    if (canTest(t, 'simd')) check(t, name, command);
  });
}
