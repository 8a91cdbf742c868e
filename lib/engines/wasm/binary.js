// The bytes of breakeven.wasm. In a bundle, scripts/lib/embed.js puts them here as text.

import { existsSync, readFileSync } from 'node:fs';

const FILE = new URL('../../../build/wasm/breakeven.wasm', import.meta.url);

/** @returns {Uint8Array | null} null if it has not been built */
export const readBinary = () => (existsSync(FILE) ? readFileSync(FILE) : null);
