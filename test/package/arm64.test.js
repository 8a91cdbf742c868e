// The cross-built arm64 binary, in a real arm64 Node.js under qemu-user.
import t from 'tap';

import { binaryOf } from '../../scripts/lib/prebuilds.js';
import { listFiles, root } from '../../scripts/lib/project.js';
import { canCrossTest, findProgram } from '../../scripts/lib/system.js';
import { provideArm64Node, provideTool } from '../../scripts/lib/tools.js';
import { prebuild } from '../../scripts/prebuild.js';
import { toolOrSkip, userEnv } from './support.js';

const TIMEOUT_MS = 30 * 60_000;
t.setTimeout(TIMEOUT_MS);

const { tool: node, skip } = toolOrSkip(() => {
  if (!canCrossTest || !findProgram('qemu-aarch64'))
    throw new Error('needs qemu-user on Linux x64');
  provideTool('zig');
  return provideArm64Node();
});

t.test('the conformance suite on NEON', { skip, timeout: TIMEOUT_MS }, async (t) => {
  await prebuild(['linux-arm64']);
  const env = {
    ...userEnv,
    BREAKEVEN_ADDON: binaryOf('linux-arm64'),
    BREAKEVEN_REQUIRE_BACKENDS: '1',
    BREAKEVEN_TEST_BACKENDS: 'simd',
    QEMU_LD_PREFIX: '/usr/aarch64-linux-gnu',
    TAP_TIMEOUT: '0',
  };
  const files = listFiles('test/conformance', /\.test\.js$/);
  t.ok(files.length > 0, 'the suite is there');
  t.jobs = 2;
  for (const file of files)
    t.spawn('qemu-aarch64', [node, file], { cwd: root, env, timeout: TIMEOUT_MS }, file);
});
