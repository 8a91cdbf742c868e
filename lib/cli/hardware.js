// Which GPUs Linux knows of, whether or not a driver for them is installed.
import fs from 'node:fs';
import path from 'node:path';

/** @typedef {'Intel' | 'AMD' | 'NVIDIA' | 'Mali' | 'Raspberry Pi'} Vendor */
/** @typedef {{ vendors: Vendor[], forbidden: string[] }} Hardware */

const PCI_DISPLAY_CLASS = '0x03';

/** @type {Record<string, Vendor>} */
const PCI_VENDORS = { '0x8086': 'Intel', '0x1002': 'AMD', '0x10de': 'NVIDIA' };

/** @type {[RegExp, Vendor][]} */
const DEVICE_TREE_NAMES = [
  [/^OF_COMPATIBLE_\d+=arm,mali-(?!dp|d\d|c\d)/m, 'Mali'],
  [/^OF_COMPATIBLE_\d+=brcm,\w+-v3d/m, 'Raspberry Pi'],
];

/** @param {string} folder */
function entries(folder) {
  try {
    return fs.readdirSync(folder).map((name) => path.join(folder, name));
  } catch {
    return [];
  }
}

/** @param {string[]} parts */
function read(...parts) {
  try {
    return fs.readFileSync(path.join(...parts), 'utf8').trim();
  } catch {
    return '';
  }
}

/** @param {string} file */
function isUsable(file) {
  try {
    fs.accessSync(file, fs.constants.R_OK | fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {string} root where /sys and /dev are
 * @returns {Hardware} with the GPUs' device files that this user may not open
 */
export function findHardware(root = '/') {
  const onPci = entries(path.join(root, 'sys/bus/pci/devices'))
    .filter((device) => read(device, 'class').startsWith(PCI_DISPLAY_CLASS))
    .flatMap((device) => PCI_VENDORS[read(device, 'vendor')] ?? []);
  const onChip = entries(path.join(root, 'sys/bus/platform/devices')).flatMap((device) => {
    const description = read(device, 'uevent');
    return DEVICE_TREE_NAMES.filter(([name]) => name.test(description)).map(([, vendor]) => vendor);
  });
  const files = entries(path.join(root, 'dev/dri')).filter((file) => /renderD\d+$/.test(file));
  return {
    vendors: [...new Set([...onPci, ...onChip])],
    forbidden: files.filter((file) => !isUsable(file)),
  };
}
