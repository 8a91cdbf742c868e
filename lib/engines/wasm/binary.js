// The bytes of breakeven.wasm. In a bundle, scripts/lib/embed.js puts them here as text.

import { existsSync, readFileSync } from 'node:fs';

const FILE = new URL('../../../build/wasm/breakeven.wasm', import.meta.url);

export const isBuilt = () => existsSync(FILE);

/** @returns {Uint8Array | null} */
export const readBinary = () => (isBuilt() ? readFileSync(FILE) : null);
