import { spawnSync } from 'node:child_process';

import t from 'tap';

import { canTest } from '../conformance/backends.js';

t.setTimeout(300_000);

export const MB = 2 ** 20;
export const NATIVE = ['simd', 'opencl', 'gl'];

/** A test for each of these backends; 'gpu' is automatic placement. */
export function onEach(modes, name, body) {
  for (const mode of modes) {
    t.test(`${name} [${mode}]`, { timeout: 120_000 }, async (t) => {
      if (canTest(t, mode === 'gpu' ? 'simd' : mode)) await body(t, mode);
    });
  }
}

/**
 * Runs `scenario(breakeven, options)` in a process of its own, and gives how that ended, with the
 * scenario's result. The scenario is passed as text, so it can use nothing outside itself.
 */
export function inProcess(scenario, options = {}, env = {}) {
  const library = new URL('../../lib/index.js', import.meta.url).href;
  const script = `
    const library = ${JSON.stringify(library)};
    const result = await (${scenario})(await import(library), { ...${JSON.stringify(options)}, library });
    if (result !== undefined) console.log(JSON.stringify(result));`;
  const { status, signal, stdout, stderr } = spawnSync(
    process.execPath,
    ['--input-type=module', '--eval', script],
    { encoding: 'utf8', env: { ...process.env, ...env }, timeout: 60_000 },
  );
  return { status: signal ?? status, stderr, result: stdout ? JSON.parse(stdout) : undefined };
}

/** The same, for a scenario that must end well and silently. */
export function resultOf(t, scenario, options, env) {
  const { result, ...ending } = inProcess(scenario, options, env);
  t.strictSame(ending, { status: 0, stderr: '' });
  return result;
}
