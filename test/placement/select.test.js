import t from 'tap';

import { GPU } from '../../lib/index.js';
import { findDevice } from '../../lib/engines/select.js';
import { NATIVE, onEach, resultOf } from '../memory/support.js';

const DEVICES = [
  ['simd:0', 'Some CPU', 'cpu'],
  ['opencl:0', 'PoCL on Some CPU', 'software'],
  ['opencl:1', 'Intel Iris', 'integrated'],
  ['opencl:2', 'NVIDIA H100', 'discrete'],
  ['gl:0', 'NVIDIA H100/PCIe', 'discrete'],
].map(([id, name, type]) => ({ id, name, type, backend: id.split(':')[0] }));

t.test('each way of naming a device finds the best match', async (t) => {
  const global = /nvidia/gi;
  const cases = [
    ['cpu', 'simd:0'],
    ['gpu', 'opencl:2'],
    ['integrated', 'opencl:1'],
    ['gl:0', 'gl:0'],
    ['Intel Iris', 'opencl:1'],
    [/CPU/, 'simd:0'],
    [global, 'opencl:2'],
    [global, 'opencl:2'],
    ['/pocl/i', 'opencl:0'],
    ['Iris', undefined],
  ];
  for (const [wanted, id] of cases) t.equal(findDevice(DEVICES, wanted)?.id, id, `${wanted}`);
  t.equal(findDevice(DEVICES.slice(0, 2), 'gpu'), undefined, 'software is no GPU');
  t.throws(() => findDevice(DEVICES, '/(/'), { code: 'ERR_SETTING' });
});

function whereItRuns({ GPU }, { device }) {
  const one = new GPU({ device }).createKernel(() => 1, { output: [1] });
  one();
  return one.lastRun;
}

onEach(NATIVE, 'a device is pinned by its id, in the option or the environment', (t, backend) => {
  const { id, name } = GPU.devices().find((device) => device.backend === backend);
  const pinned = { backend, device: name, reason: /pinned/ };
  t.match(whereItRuns({ GPU }, { device: id }), pinned);
  t.match(resultOf(t, whereItRuns, {}, { BREAKEVEN_DEVICE: id }), pinned);
});

onEach(['opencl'], 'a device that is not there lists those that are', (t) => {
  const error = { code: 'ERR_NO_DEVICE', message: /No device matches.*simd:0.*opencl:0/s };
  t.throws(() => new GPU({ device: /no such thing/ }), error);
  t.throws(() => new GPU({ device: 'opencl:99' }), error);
  t.throws(() => new GPU({ mode: 'opencl', device: 'simd:0' }), error);
  if (GPU.devices().every(({ type }) => type === 'cpu' || type === 'software')) {
    t.throws(() => new GPU({ device: 'gpu' }), error);
  }
});
