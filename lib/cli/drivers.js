// Which package supplies each vendor's drivers.
import { isGpu } from './devices.js';

/** @typedef {import('./hardware.js').Vendor} Vendor */
/** @typedef {import('./probe.js').BackendReport} BackendReport */

const MESA_GL = 'libegl-mesa0 libgl1-mesa-dri';

/**
 * `name` recognises the vendor's devices by their name or driver.
 * @type {Record<Vendor, { name: RegExp, packages: Record<string, string> }>}
 */
const VENDORS = {
  Intel: { name: /intel/i, packages: { opencl: 'intel-opencl-icd', gl: MESA_GL } },
  AMD: {
    name: /amd|radeon|gfx\d/i,
    packages: {
      opencl: "mesa-opencl-icd with RUSTICL_ENABLE=radeonsi, or AMD's rocm-opencl-runtime",
      gl: MESA_GL,
    },
  },
  NVIDIA: {
    name: /nvidia|geforce|tesla|quadro/i,
    packages: {
      opencl: 'nvidia-opencl-icd (Ubuntu: libnvidia-compute-VERSION)',
      gl: 'libegl-nvidia0 libgles-nvidia2 (Ubuntu: libnvidia-gl-VERSION)',
    },
  },
  Mali: {
    name: /mali/i,
    packages: {
      opencl: "the board maker's libmali, or a recent mesa-opencl-icd with RUSTICL_ENABLE=panfrost",
      gl: `${MESA_GL}, or the board maker's libmali`,
    },
  },
  'Raspberry Pi': {
    name: /v3d|videocore/i,
    packages: {
      opencl: 'a recent mesa-opencl-icd with RUSTICL_ENABLE=v3d; gl is the usual way there',
      gl: `${MESA_GL} (Pi 4 and later)`,
    },
  },
};

const ON_MACOS =
  'macOS supplies OpenCL itself, so there is nothing to install; most virtual machines have no ' +
  'GPU. It has no EGL, so gl is never available.';

const ON_WINDOWS =
  "OpenCL offers no GPU. It comes with Intel's, AMD's and NVIDIA's own graphics drivers, but not " +
  'always with those from Windows Update: install the latest from the maker of the GPU.';

const ELSEWHERE = 'The addon is not made for this platform, so kernels run as WebAssembly.';

/**
 * @param {BackendReport} report
 * @param {Vendor[]} present
 * @returns {string[]}
 */
function adviseOnApi({ backend, title, loader, devices }, present) {
  const gpus = devices.filter(isGpu).map(({ name, driver }) => `${name} ${driver}`);
  if (present.length === 0 && gpus.length > 0) return [];
  const candidates = present.length > 0 ? present : /** @type {Vendor[]} */ (Object.keys(VENDORS));
  const lacking = candidates.filter(
    (vendor) => !gpus.some((gpu) => VENDORS[vendor].name.test(gpu)),
  );
  if (lacking.length === 0) return [];

  const finding =
    present.length > 0
      ? `${title} does not offer this machine's ${lacking.join(' or ')} GPU.`
      : `${title} offers no GPU, and the system shows none.`;
  const lines = lacking.map((name) => `  ${name.padEnd(14)}${VENDORS[name].packages[backend]}`);
  return [[`${finding}\nOn Debian and Ubuntu, a GPU needs ${loader} and:`, ...lines].join('\n')];
}

/**
 * @param {BackendReport[]} reports
 * @param {import('./hardware.js').Hardware} hardware
 * @param {string} platform as in `process.platform`
 * @returns {string[]} paragraphs
 */
export function adviseOnDrivers(reports, { vendors, forbidden }, platform) {
  if (platform === 'darwin') return [ON_MACOS];
  if (platform === 'win32')
    return reports.some(({ devices }) => devices.some(isGpu)) ? [] : [ON_WINDOWS];
  if (platform !== 'linux') return [ELSEWHERE];
  const advice = reports
    .filter(({ loader }) => loader)
    .flatMap((report) => adviseOnApi(report, vendors));
  if (forbidden.length > 0) {
    advice.push(
      `You may not open ${forbidden.join(' or ')}. ` +
        'Run "sudo usermod -aG render $USER" and log in again.',
    );
  }
  return advice;
}
