// A full garbage collection, on demand. Runtimes differ in whether, and how soon, they collect for
// memory that an addon holds, so the bound on dropped textures cannot wait for them.

import { createRequire } from 'node:module';

/** @type {(() => void) | undefined} */
let collector;

/** @returns {(() => void) | undefined} */
function findCollector() {
  const { Bun, gc } = /** @type {any} */ (globalThis);
  if (Bun) return () => Bun.gc(true);
  // Chromium may have made V8's flags read-only.
  if (typeof gc === 'function' || process.versions.electron) return gc;
  const require = createRequire(import.meta.url);
  const fromNewContext = () => require('node:vm').runInNewContext('globalThis.gc');
  const exposed = fromNewContext();
  if (exposed) return exposed;
  const v8 = require('node:v8');
  v8.setFlagsFromString('--expose-gc');
  try {
    return fromNewContext();
  } finally {
    v8.setFlagsFromString('--no-expose-gc');
  }
}

/** False where the runtime offers no way. The addon calls this in the middle of an allocation. */
export function collect() {
  // Flags belong to the process, so another Worker can spoil one attempt.
  collector ??= findCollector();
  collector?.();
  return Boolean(collector);
}
