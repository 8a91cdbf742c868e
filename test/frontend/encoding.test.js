import { readFileSync } from 'node:fs';

import t from 'tap';

import { OPCODES } from '../../lib/core/enums.js';
import { encode } from '../../lib/ir/index.js';
import { ENUMS_FILE, printEnums } from '../../scripts/generate-enums.js';

t.equal(
  readFileSync(ENUMS_FILE, 'utf8'),
  await printEnums(),
  'scripts/generate-enums.js has been run since the headers last changed',
);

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
  t.throws(() => encode({ ...program }), /no opcode named Math.exp/);
});
