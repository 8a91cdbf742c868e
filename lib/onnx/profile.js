// What `session.profile` gives: a plan's profile, gathered by layer.

import { formatBytes, formatTable, formatTime, printable } from '../core/format.js';

/**
 * @typedef {object} LayerRow
 * @property {string} name of its first node
 * @property {string[]} operators of all the nodes that were fused into it
 * @property {string} backend
 * @property {string} device
 * @property {number} ms with its transfers
 * @property {number} bytes that its kernels were given to read and write
 * @property {number} bytesCopied to and from devices
 */

/** What the plan does besides the layers, such as fetching the results. */
const REST = { name: '(inputs and outputs)', operators: [] };

export class LayerProfile {
  #profile;

  /**
   * @param {{ profile: import('../api/profile.js').Profile,
   *   layers: { name: string, operators: string[] }[] }[]} plans each with its layers, by the
   *   numbers that its steps are named with
   */
  constructor(plans) {
    /** @type {Map<unknown, LayerRow>} */
    const rows = new Map();
    const all = plans.flatMap(({ profile, layers }) =>
      profile.events.map((event) => ({ event, layers })),
    );
    const events = all.map(({ event, layers }) => {
      // A plan names the steps that it fuses '3 + 4'.
      const parts = [...new Set(event.name.split(' + '))].flatMap(
        (part) => layers[parseInt(part)] ?? [],
      );
      const [first = REST] = parts;
      const { kind, backend, device, ms, bytes } = event;
      const row = rows.get(first) ?? { ...first, backend, device, ms: 0, bytes: 0, bytesCopied: 0 };
      rows.set(first, row);
      row.ms += ms;
      if (kind === 'kernel') Object.assign(row, { backend, device, bytes: row.bytes + bytes });
      else row.bytesCopied += bytes;
      if (parts.length > 1) row.operators = parts.flatMap(({ operators }) => operators);
      return { ...event, name: first.name };
    });
    const ms = plans.reduce((sum, { profile }) => sum + profile.ms, 0);
    this.#profile = Object.assign(plans[0].profile, { events, ms });
    /** In the order in which they ran. */
    this.layers = [...rows.values()];
    /** How long the whole run took. */
    this.ms = ms;
  }

  table() {
    const rows = this.layers.map(({ name, operators, backend, device, ms, bytes, bytesCopied }) => [
      printable(name),
      operators.join(' + '),
      `${backend}: ${device}`,
      formatTime(ms),
      bytes > 0 ? formatBytes(bytes) : '',
      bytesCopied > 0 ? formatBytes(bytesCopied) : '',
    ]);
    const headings = ['layer', 'operators', 'device', 'time', 'bytes', 'copied'];
    return formatTable(headings, [...rows, ['in all', '', '', formatTime(this.ms), '', '']]);
  }

  toString() {
    return this.table();
  }

  /** As JSON, this opens in Perfetto or chrome://tracing. */
  trace() {
    return this.#profile.trace();
  }
}
