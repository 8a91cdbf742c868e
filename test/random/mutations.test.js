// mutants.js takes minutes and is run by hand, so this keeps its patterns from going stale.
import fs from 'node:fs';

import t from 'tap';

import { inRoot } from '../../scripts/lib/project.js';
import { MUTANTS, SIMD_MUTANTS } from './mutations.js';

for (const [name, [file, right]] of Object.entries({ ...MUTANTS, ...SIMD_MUTANTS })) {
  const places = fs.readFileSync(inRoot(file), 'utf8').split(right).length - 1;
  t.equal(places, 1, `${name}: ${file} has ${right} once`);
}
