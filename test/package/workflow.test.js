import t from 'tap';

import { listFiles, root } from '../../scripts/lib/project.js';
import { provideTool } from '../../scripts/lib/tools.js';
import { shellIn, toolOrSkip } from './support.js';

const { tool, skip } = toolOrSkip(() => provideTool('actionlint'));

t.test('actionlint finds nothing in the workflows', { skip }, async (t) => {
  t.equal(shellIn(root)(tool, ...listFiles('.github/workflows', /\.yml$/)), '');
});
