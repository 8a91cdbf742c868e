// The entry point for Node.js.

import { setPlatform } from './core/platform.js';
import { nodePlatform } from './engines/node.js';
import { loadGlsl } from './glsl/load.js';

setPlatform(nodePlatform);
setPlatform({ loadGlsl });

export * from './compat/index.js';
