// What a page downloads.

import fs from 'node:fs';
import { gzipSync } from 'node:zlib';

import t from 'tap';

import { inRoot } from '../../scripts/lib/project.js';

const LIMITS = { 'breakeven.min.js': 195_000, 'breakeven.wasm': 120_000 };

for (const [name, limit] of Object.entries(LIMITS)) {
  const file = inRoot('dist/browser', name);
  const skip =
    !fs.existsSync(file) && !process.env.BREAKEVEN_REQUIRE_BACKENDS && 'it was not built';
  t.test(name, { skip }, async (t) => {
    const { length } = gzipSync(fs.readFileSync(file), { level: 9 });
    t.ok(length < limit, `${length} bytes gzipped`);
  });
}
