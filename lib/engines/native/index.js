// The engine for Node.js, over the addon. lib/engines/engine.js describes it.

import { warnOnce } from '../../core/errors.js';
import { findAddon } from './addon.js';
import { NativeContext } from './context.js';
import { Devices } from './devices.js';
import { explain, laneAxis } from './explain.js';
import { createResult } from './results.js';

/** @typedef {import('../engine.js').Engine} Engine */

/** @type {Engine | null | undefined} */
let engine;
let why = '';

/**
 * @param {import('./addon.js').Addon} addon
 * @returns {Engine}
 */
function engineOver(addon) {
  const devices = new Devices(addon);
  // Allocating sweeps too. This returns what was dropped by a program that has stopped allocating.
  const collections = new FinalizationRegistry(() => {
    addon.sweep();
    collections.register({}, undefined);
  });
  collections.register({}, undefined);
  return {
    backends: devices.backends,
    devices: (backend) => devices.list(backend).map((device) => ({ ...device })),
    createContext: (options) => new NativeContext(addon, devices, options),
    createResult: (Type, length) => createResult(addon, Type, length),
    laneAxis: (words, facts) => laneAxis(addon, words, facts),
    explain: (subject, question) => explain(addon, subject, question),
  };
}

export function loadEngine() {
  if (engine !== undefined) return engine;
  const found = findAddon();
  if (found.addon) return (engine = engineOver(found.addon));
  why = found.why;
  warnOnce(
    'addon',
    `kernels will run as plain JavaScript, because ${why}. To get the fast backends, install ` +
      'the package from its git URL on a machine with a C compiler; see docs/install.md.',
  );
  return (engine = null);
}

export function whyNoEngine() {
  return why;
}
