// The engine for Node.js, over the addon. lib/engines/engine.js describes it.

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
    createResult: (Type, length) => createResult(Type, length, addon),
    laneAxis: (words, facts) => laneAxis(addon, words, facts),
    explain: (subject, question) => explain(addon, subject, question),
  };
}

export function loadAddonEngine() {
  if (engine !== undefined) return engine;
  const found = findAddon();
  if (found.addon) return (engine = engineOver(found.addon));
  why = found.why;
  return (engine = null);
}

export function whyNoAddon() {
  return why;
}
