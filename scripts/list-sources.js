// Prints the addon's source files for binding.gyp.
import { addonSources } from './lib/project.js';

for (const file of addonSources()) console.log(file);
