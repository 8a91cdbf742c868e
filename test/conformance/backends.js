// Which backends the tests run on, under Node.

import { GPU } from '../../lib/index.js';

export const BACKENDS = ['js', 'simd', 'wasm', 'opencl', 'gl'];

function whyMissing(mode) {
  try {
    new GPU({ mode }).createKernel(() => 1, { output: [1] })();
  } catch (error) {
    if (error.code !== 'ERR_NO_BACKEND' && error.code !== 'ERR_NO_DEVICE') throw error;
    return error.message;
  }
}

/**
 * Whether a tap test can use this backend. If not, it records a skip, or a failure where every
 * backend is required. BREAKEVEN_TEST_BACKENDS=simd,js leaves the others out.
 */
export function canTest(t, mode) {
  const { BREAKEVEN_TEST_BACKENDS: only, BREAKEVEN_REQUIRE_BACKENDS: required } = process.env;
  if (only && !only.split(',').includes(mode)) {
    t.comment(`${mode} is not in BREAKEVEN_TEST_BACKENDS`);
    return false;
  }
  const reason = whyMissing(mode);
  if (reason && required === '1') t.fail(`${mode} is required: ${reason}`);
  else if (reason) t.pass(mode, { skip: reason });
  return !reason;
}

/** The values of BREAKEVEN_ISA that this processor accepts, the one in use first. */
export function instructionSets() {
  const { driver = '' } = GPU.devices().find(({ backend }) => backend === 'simd') ?? {};
  if (driver.startsWith('AVX-512')) return ['avx512', 'avx2'];
  return driver.startsWith('AVX2') ? ['avx2'] : [];
}
