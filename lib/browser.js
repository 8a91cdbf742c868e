// The entry point for browsers and Web Workers.

import * as api from './compat/index.js';
import { setPlatform } from './core/platform.js';
import { webPlatform } from './engines/browser/index.js';

setPlatform(webPlatform);

// Programs look at the names of these classes, and minifying loses them.
for (const [name, value] of Object.entries(api)) {
  if (typeof value === 'function') Object.defineProperty(value, 'name', { value: name });
}

export * from './compat/index.js';

// gpu.js's has been both the class and a namespace, and pages are written for either, so this one
// is both: `new GPU()` and `new GPU.GPU()`.
export default Object.assign(api.GPU, api);
