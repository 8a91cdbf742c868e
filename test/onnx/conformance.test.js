// ONNX's own cases, from Debian's libonnx-testdata.
import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { readTensor } from '../../lib/onnx/constants.js';
import { InferenceSession } from '../../lib/onnx/index.js';
import { decodeModel, decodeTensor, graphsIn } from '../../lib/onnx/messages.js';
import { OPERATORS } from '../../lib/onnx/operators/index.js';
import { BACKENDS, canTest } from '../conformance/backends.js';
import { CASES, lacksCases, mismatch } from './support.js';

/** What docs/reference/onnx.md names as a limit, and the message that each must get. */
const LIMITS = [
  [/_training_mode$|^test_training_dropout(?!_zero)/, /Training mode is not supported/],
  [/BFLOAT16|STRING|uint64/, /has the type (bfloat16|string|uint64)/],
  [/^test_identity_(opt|sequence)|^test_optional_/, /is not a tensor/],
  [/^test_scan_sum/, /before opset 9/],
];

/** These have π, or their expected values, to four decimals, and so get ONNX's own tolerance. */
const ROUGH = /window_(symmetric_)?expanded$|gridsample_bicubic$/;

/** A driver takes a while over each kernel, so unless told otherwise it gets one case in so many. */
const EVERY = process.env.BREAKEVEN_ONNX_ALL ? {} : { opencl: 61, gl: 23, wasm: 5 };

function findCases() {
  const isKnown = ({ operator }) => OPERATORS.has(operator) || operator === 'Constant';
  return ['node', 'pytorch-converted', 'pytorch-operator', 'simple']
    .flatMap((group) =>
      fs.readdirSync(path.join(CASES, group)).map((name) => path.join(CASES, group, name)),
    )
    .filter((folder) =>
      graphsIn(decodeModel(fs.readFileSync(`${folder}/model.onnx`)).graph).every(({ nodes }) =>
        nodes.every(isKnown),
      ),
    );
}

const read = (folder, file) =>
  readTensor(decodeTensor(fs.readFileSync(`${folder}/test_data_set_0/${file}.pb`)));

const hasDoubles = (folder) =>
  ['input_0', 'output_0'].some((file) => read(folder, file).data instanceof Float64Array);

async function check(folder, mode) {
  const session = await InferenceSession.create(`${folder}/model.onnx`, { mode });
  try {
    const feeds = session.inputNames.map((name, i) => [name, read(folder, `input_${i}`)]);
    const outputs = await session.run(Object.fromEntries(feeds));
    const tolerance = ROUGH.test(folder) ? 1e-3 : undefined;
    return session.outputNames
      .map((name, i) => mismatch(outputs[name], read(folder, `output_${i}`), tolerance))
      .find(Boolean);
  } finally {
    await session.release();
  }
}

t.test('conformance', { skip: lacksCases }, async (t) => {
  const cases = findCases();
  t.ok(cases.length >= 900, `${cases.length} cases use only the supported operators`);
  for (const mode of BACKENDS.filter((backend) => canTest(t, backend))) {
    for (const folder of cases.filter((_, i) => i % (EVERY[mode] ?? 1) === 0)) {
      const name = path.basename(folder);
      const [, message] = LIMITS.find(([pattern]) => pattern.test(name)) ?? [];
      if (message) {
        await t.rejects(check(folder, mode), { code: 'ERR_UNSUPPORTED', message }, name);
        continue;
      }
      const problem = await check(folder, mode).catch(String);
      // GL can move float64 values, but not compute with them.
      if (problem && mode === 'gl' && hasDoubles(folder))
        t.match(problem, /needs doubles.*precision: 'single'/, name);
      else t.equal(problem, undefined, `${name} [${mode}]`);
    }
  }
});
