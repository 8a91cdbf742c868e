// The `device` option.

import { createError } from '../core/errors.js';

/** @typedef {import('./engine.js').Device} Device */

/** Best first. */
const TYPES = ['discrete', 'integrated', 'cpu', 'software'];

/**
 * BREAKEVEN_DEVICE can only hold text, so `/.../` stands for a RegExp.
 * @param {string | RegExp} wanted
 * @returns {(device: Device) => boolean}
 */
function matcherFor(wanted) {
  if (typeof wanted !== 'string') return ({ name }) => name.search(wanted) >= 0;
  if (wanted === 'gpu') return ({ type }) => type === 'discrete' || type === 'integrated';
  const [, source, flags] = /^\/(.+)\/([a-z]*)$/.exec(wanted) ?? [];
  if (source === undefined) {
    return ({ id, type, name, backend }) => [id, type, name, backend].includes(wanted);
  }
  try {
    return matcherFor(new RegExp(source, flags));
  } catch (cause) {
    throw createError('ERR_SETTING', `The device ${wanted} is not a valid RegExp`, { cause });
  }
}

/**
 * The best device that matches: a discrete GPU before an integrated one, and software last.
 * @param {Device[]} devices
 * @param {string | RegExp} [wanted] any, if left out
 */
export function findDevice(devices, wanted) {
  const matching = devices.filter(wanted === undefined ? () => true : matcherFor(wanted));
  return matching.sort((a, b) => TYPES.indexOf(a.type) - TYPES.indexOf(b.type)).at(0);
}

/**
 * @param {Device[]} devices
 * @param {string | RegExp | undefined} wanted
 * @param {string} [backend] the pinned one
 */
export function noDeviceError(devices, wanted, backend) {
  const name = typeof wanted === 'string' ? `'${wanted}'` : wanted;
  const found = devices.map((device) => `\n  ${device.id}: ${device.name} (${device.type})`);
  return createError(
    'ERR_NO_DEVICE',
    `No device matches ${name}${backend ? ` in mode '${backend}'` : ''}. ` +
      `Found:${found.join('') || ' none'}`,
  );
}
