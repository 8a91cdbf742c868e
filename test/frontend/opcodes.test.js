import { readFileSync, writeFileSync } from 'node:fs';

import t from 'tap';

import { encode } from '../../lib/ir/index.js';
import { OPCODES } from '../../lib/ir/opcodes.js';

const table = readFileSync(new URL('../../src/compiler/ir/opcodes.def', import.meta.url), 'utf8');
const [forFrontEnds] = table.split('// From here on');
const names = [...forFrontEnds.matchAll(/^BK_OPCODE\(\w+,\s*"(\w+)"/gm)].map(([, name]) => name);

if (process.env.UPDATE_OPCODES) {
  const file = new URL('../../lib/ir/opcodes.js', import.meta.url);
  const [heading] = readFileSync(file, 'utf8').split('[');
  writeFileSync(file, `${heading}[\n${names.map((name) => `  '${name}',\n`).join('')}];\n`);
} else {
  t.same(OPCODES, names, 'lib/ir/opcodes.js is in step with src/compiler/ir/opcodes.def');
}

t.test('encoding', async (t) => {
  const program = {
    buffers: [{ element: 'uint16', space: 'output', length: 0 }],
    params: ['f32'],
    code: [
      { op: 'const', type: 'i32', imm: -2, args: [] },
      { op: 'const', type: 'f64', imm: 1.5, args: [] },
      { op: 'store', type: 'void', imm: 0, args: [0, 0] },
    ],
    reproducible: true,
  };
  const store = OPCODES.indexOf('store') | (2 << 16);
  t.same(
    [...encode(program)],
    [
      [0x52494b42, 1, 1, 1, 3],
      [5, 1, 0],
      [3],
      [0x200, 0xfffffffe, 0xffffffff],
      [0x400, 0, 0x3ff80000],
      [store, 0, 0, 0, 0],
    ].flat(),
  );
  program.code[2].op = 'Math.exp';
  t.throws(() => encode(program), /no opcode named Math.exp/);
});
