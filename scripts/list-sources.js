// Prints the addon's source files for src/binding.gyp.
import path from 'node:path';

import { addonSources } from './lib/project.js';

for (const file of addonSources()) console.log(path.posix.relative('src', file));
