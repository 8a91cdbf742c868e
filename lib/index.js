// The entry point for Node.js.

import { setPlatform } from './core/platform.js';
import { nodePlatform } from './engines/node.js';

setPlatform(nodePlatform);

export * from './compat/index.js';
