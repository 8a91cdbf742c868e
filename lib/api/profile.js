// What `gpu.profile` gives: the events, summed up as a table or laid out as a Chrome trace.

import { formatBytes, formatTable, formatTime, printable } from '../core/format.js';

/** @typedef {import('../engines/engine.js').ProfileEvent} ProfileEvent */
/** @typedef {Omit<ProfileEvent, 'start'> & { count: number }} ProfileRow */

const HEADINGS = ['what', 'kernel', 'backend', 'count', 'time', 'on device', 'bytes'];

export class Profile {
  #start;

  /**
   * @param {ProfileEvent[]} events in order of their start
   * @param {{ result: unknown, start: number, ms: number }} run of the profiled function
   */
  constructor(events, { result, start, ms }) {
    this.events = events;
    /** What the function returned. */
    this.result = result;
    /** How long it took. */
    this.ms = ms;
    this.#start = start;
  }

  /** The events summed by kind, kernel and device, longest first. */
  rows() {
    /** @type {Map<string, ProfileRow>} */
    const rows = new Map();
    for (const { kind, name, backend, device, ms, deviceMs, bytes } of this.events) {
      const key = JSON.stringify([kind, name, backend, device]);
      const row = rows.get(key) ?? { kind, name, backend, device, count: 0, ms: 0, bytes: 0 };
      row.count++;
      row.ms += ms;
      row.bytes += bytes;
      if (deviceMs !== undefined) row.deviceMs = (row.deviceMs ?? 0) + deviceMs;
      rows.set(key, row);
    }
    return [...rows.values()].sort((a, b) => b.ms - a.ms);
  }

  table() {
    const rows = this.rows().map(({ kind, name, backend, count, ms, deviceMs, bytes }) => [
      kind,
      printable(name),
      backend,
      String(count),
      formatTime(ms),
      deviceMs === undefined ? '' : formatTime(deviceMs),
      bytes > 0 ? formatBytes(bytes) : '',
    ]);
    return formatTable(HEADINGS, [...rows, ['in all', '', '', '', formatTime(this.ms), '', '']]);
  }

  toString() {
    return this.table();
  }

  /** As JSON, this opens in Perfetto or chrome://tracing, with a track for each device. */
  trace() {
    /** @type {(event: ProfileEvent) => string} */
    const trackOf = ({ backend, device }) => `${backend}: ${device}`;
    const tracks = [...new Set(this.events.map(trackOf))];
    const titles = tracks.map((name, tid) => ({
      name: 'thread_name',
      ph: 'M',
      pid: 1,
      tid,
      args: { name },
    }));
    const spans = this.events.map((event) => {
      const { kind, name, start, ms, backend, device, bytes, deviceMs } = event;
      return {
        name: kind === 'kernel' ? name : `${kind} ${name}`.trimEnd(),
        cat: kind,
        ph: 'X',
        ts: (start - this.#start) * 1000,
        dur: ms * 1000,
        pid: 1,
        tid: tracks.indexOf(trackOf(event)),
        args: { backend, device, bytes, deviceMs },
      };
    });
    return { traceEvents: [...spans, ...titles], displayTimeUnit: 'ms' };
  }
}
