// In a bundle, scripts/bundle.js makes this a `require` inside the function.

import * as engine from './node.js';

export const loadWasmEngine = () => engine;
