import t from 'tap';

import { adviseOnDrivers } from '../../lib/cli/drivers.js';
import { findHardware } from '../../lib/cli/hardware.js';
import { nodeEngine } from '../../lib/engines/node.js';

const offering = (...devices) =>
  nodeEngine.backends.map(({ name, ...label }) => ({ backend: name, ...label, devices }));
const advise = (reports, vendors, forbidden = []) =>
  adviseOnDrivers(reports, { vendors, forbidden }, 'linux').join('\n');

const software = { name: 'pthread-AMD EPYC', type: 'software', driver: 'PoCL' };
const intel = { name: 'Intel(R) UHD Graphics 620', type: 'integrated', driver: '22.43' };

t.test('hardware is found with no driver', async (t) => {
  const root = t.testdir({
    sys: {
      bus: {
        pci: {
          devices: {
            graphics: { class: '0x030200\n', vendor: '0x10de\n' },
            network: { class: '0x020000\n', vendor: '0x8086\n' },
            emulated: { class: '0x030000\n', vendor: '0x1234\n' },
          },
        },
        platform: {
          devices: {
            v3d: { uevent: 'OF_NAME=v3d\nOF_COMPATIBLE_0=brcm,2712-v3d\n' },
            gpu: {
              uevent: 'OF_COMPATIBLE_0=rockchip,rk3399-mali\nOF_COMPATIBLE_1=arm,mali-t860\n',
            },
          },
        },
      },
    },
  });
  t.strictSame(findHardware(root).vendors.sort(), ['Mali', 'NVIDIA', 'Raspberry Pi']);
  t.strictSame(findHardware(`${root}/nothing`), { vendors: [], forbidden: [] });
});

t.test('with no GPU in sight, every vendor is covered', async (t) => {
  const advice = advise(offering(software), []);
  for (const vendor of ['Intel', 'AMD', 'NVIDIA', 'Mali', 'Raspberry Pi']) t.match(advice, vendor);
});

t.test('advice is for the GPU that lacks a driver', async (t) => {
  const advice = advise(offering(intel), ['Intel', 'NVIDIA']);
  t.match(advice, 'nvidia-opencl-icd');
  t.notMatch(advice, 'intel-opencl-icd');
  t.match(advise(offering(software), ['AMD']), 'RUSTICL_ENABLE=radeonsi', 'a CPU driver is no GPU');
  t.equal(advise(offering(intel), ['Intel']), '');
});

t.test('a device file that may not be opened', async (t) => {
  t.match(advise(offering(), ['Intel'], ['/dev/dri/renderD128']), /renderD128.*usermod -aG render/);
});

t.test('macOS', async (t) => {
  t.match(adviseOnDrivers(offering(), { vendors: [], forbidden: [] }, 'darwin'), [
    /nothing to install/,
  ]);
});
