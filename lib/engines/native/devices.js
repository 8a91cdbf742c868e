// The addon's devices, listed one backend at a time, since listing starts a driver.

import { DEVICES_PER_BACKEND } from '../../core/enums.js';
import { createError } from '../../core/errors.js';
import { findDevice, noDeviceError } from '../select.js';

/** @typedef {import('../engine.js').Device} Device */

export class Devices {
  #addon;
  #backends;
  /** @type {{ devices: Device[], why: string }[]} */
  #listings = [];

  /** @param {import('./addon.js').Addon} addon */
  constructor(addon) {
    this.#addon = addon;
    this.backends = addon.listBackends();
    this.#backends = this.backends.map(({ name }) => name);
  }

  /** @param {number} backend */
  #listing(backend) {
    if (!this.#listings[backend]) {
      const { devices, why } = this.#addon.listDevices(backend);
      const named = devices.map((device, i) => ({ id: `${device.backend}:${i}`, ...device }));
      this.#listings[backend] = { devices: named, why };
    }
    return this.#listings[backend];
  }

  /** Falling back to JavaScript would hide that the instruction set was not the one asked for. */
  checkInstructionSet() {
    if (!process.env.BREAKEVEN_ISA) return;
    const { devices, why } = this.#listing(0);
    if (devices.length === 0) throw createError('ERR_SETTING', why);
  }

  /** @param {string} [backend] */
  list(backend) {
    return this.#backends.flatMap((name, position) =>
      backend === undefined || backend === name ? this.#listing(position).devices : [],
    );
  }

  /** @param {number} number as the core counts */
  at(number) {
    const { devices } = this.#listing(Math.floor(number / DEVICES_PER_BACKEND));
    return devices[number % DEVICES_PER_BACKEND];
  }

  /** @param {Device} device */
  numberOf(device) {
    const backend = this.#backends.indexOf(device.backend);
    return backend * DEVICES_PER_BACKEND + this.#listing(backend).devices.indexOf(device);
  }

  /**
   * Starts only the drivers that it has to.
   * @param {string | undefined} backend
   * @param {string | RegExp | undefined} wanted
   */
  select(backend, wanted) {
    if (backend !== undefined && this.list(backend).length === 0) {
      const position = this.#backends.indexOf(backend);
      const why = position < 0 ? 'Node.js has no such backend' : this.#listing(position).why;
      throw createError('ERR_NO_BACKEND', `Mode '${backend}' is not available: ${why}`);
    }
    const named = wanted === 'cpu' ? this.#backends[0] : String(wanted).split(':')[0];
    const only = backend ?? this.#backends.find((name) => name === named);
    const device = findDevice(this.list(only), wanted);
    if (!device) throw noDeviceError(this.list(), wanted, backend);
    return device;
  }
}
