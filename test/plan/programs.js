// Random programs over arrays, which can be recorded as a plan or carried out call by call.
// Their values are small whole numbers, so that every backend must agree exactly.

import fc from 'fast-check';

import { input } from '../../lib/index.js';

const TYPES = { float32: Float32Array, int32: Int32Array, uint8: Uint8Array, int16: Int16Array };
const LENGTHS = [1, 6, 24, 36];

function twice(value) {
  return value * 2;
}

/** Each takes two arrays and a whole number. */
const KERNELS = {
  cell: {
    source(a, b, k) {
      return ((a[this.thread.x] * 3 + b[this.thread.x] + k) % 601) - 200;
    },
  },
  grid: {
    rank: 2,
    source(a, b, k) {
      const { x, y } = this.thread;
      return (a[y][x] - b[y][x] + x * k + y) % 307;
    },
  },
  neighbours: {
    source(a, b, k) {
      return (a[this.thread.x + 1] + b[this.thread.x - (k % 3)]) % 509;
    },
  },
  rows: {
    rank: 2,
    source(a, b, k) {
      let total = k;
      for (let i = 0; i < 20; i++) total += a[this.thread.y][i];
      return (total + b[this.thread.y][this.thread.x]) % 401;
    },
  },
  table: {
    source(a, b, k) {
      const table = [a[this.thread.x], k, b[this.thread.x], 7];
      table[Math.abs(b[this.thread.x]) % 4] += 1;
      return table[Math.abs(a[this.thread.x]) % 4] % 503;
    },
  },
  branch: {
    source(a, b, k) {
      if (a[this.thread.x] % 2 === 0) return b[this.thread.x];
      return k;
    },
  },
  scatter: {
    scatters: true,
    source(a, b, k) {
      if ((a[this.thread.x] + k) % 3 !== 0) this.store(this.thread.x * 2, b[this.thread.x]);
    },
  },
  count: {
    scatters: true,
    type: 'int32',
    source(a, b, k) {
      this.atomicAdd(Math.abs(a[this.thread.x] + k) % 5, b[this.thread.x] % 2);
    },
  },
  mapped: {
    map: { twice },
    source(a, b, k) {
      return (twice(a[this.thread.x] % 100) + b[this.thread.x] + k) % 211;
    },
  },
};

// Small numbers pick recent arrays, and so make chains.
const pick = fc.oneof(fc.constant(0), fc.nat(2), fc.nat(20));
const type = fc.oneof(fc.constant('float32'), fc.constantFrom(...Object.keys(TYPES)));
const kernel = fc.oneof(fc.constant('cell'), fc.constantFrom(...Object.keys(KERNELS)));
const launch = { kernel, a: pick, b: pick, k: fc.nat(9), type };

const { step } = fc.letrec((tie) => ({
  step: fc.oneof(
    { maxDepth: 2 },
    { weight: 10, arbitrary: fc.record({ launch: fc.record(launch) }) },
    { weight: 4, arbitrary: fc.record({ launch: fc.record({ ...launch, into: pick }) }) },
    { weight: 2, arbitrary: fc.record({ view: fc.tuple(pick, fc.nat(30), fc.nat(3)) }) },
    { weight: 2, arbitrary: fc.record({ copy: fc.tuple(pick, pick) }) },
    { weight: 1, arbitrary: fc.record({ concat: fc.tuple(pick, pick) }) },
    { weight: 1, arbitrary: fc.record({ zeros: fc.tuple(fc.constantFrom(...LENGTHS), type) }) },
    {
      weight: 2,
      arbitrary: fc.record({
        repeat: fc.tuple(fc.nat(4), fc.array(tie('step'), { maxLength: 5 })),
      }),
    },
  ),
}));

export const programs = fc.record({
  length: fc.constantFrom(...LENGTHS),
  steps: fc.array(step, { minLength: 1, maxLength: 14, size: 'max' }),
  results: fc.array(pick, { minLength: 1, maxLength: 3 }),
});

export const numbers = (length, seed) =>
  Float32Array.from({ length }, (_, i) => ((i + seed) * 37) % 101);

const sizeFor = (length, rank) =>
  rank === 2 && length % 3 === 0 ? [length / 3, 3] : [length, 1].slice(0, rank);

/**
 * `machine` is a Recorder, or acts like one. `arrays` ends with the most recent, and the first two
 * are read-only. `number` is a count for repeats, and `index` an argument for kernels.
 */
function carryOut(machine, steps, arrays, number, index) {
  const recent = (back, among = arrays) => among[among.length - 1 - (back % among.length)];
  const writable = () => arrays.filter(({ fixed }) => !fixed);
  for (const step of steps) {
    if (step.launch) {
      const { source, rank = 1, scatters, map = {}, type: only } = KERNELS[step.launch.kernel];
      const [a, b] = [recent(step.launch.a), recent(step.launch.b)];
      let into = 'into' in step.launch ? recent(step.launch.into, writable()) : undefined;
      if (only && into?.type !== only) into = undefined;
      const output = sizeFor((into ?? a).length, rank);
      const settings = {
        output,
        threads: scatters ? [a.length] : undefined,
        outputType: into?.type ?? only ?? step.launch.type,
        into: { result: into },
      };
      // An array that is too short for the threads is refused, so zeros follow it.
      const threads = scatters ? a.length : (into ?? a).length;
      const args = [a, b].map((array) => {
        const missing = threads - array.length;
        const long =
          missing > 0 ? machine.concat([array, machine.zeros([missing], array.type)]) : array;
        return long.reshape(sizeFor(long.length, rank));
      });
      const k = step.launch.k % 2 ? index : step.launch.k;
      const results = machine.launchMap(map, source, settings, ...args, k);
      arrays.push(...Object.values(results).map((result) => result.flat()));
    } else if (step.view) {
      const [whole, start] = [recent(step.view[0]), step.view[1]];
      const length = Math.min(LENGTHS[step.view[2]], whole.length);
      const view = whole.view(start % (whole.length - length + 1), [length]);
      arrays.push(Object.assign(view, { fixed: whole.fixed }));
    } else if (step.copy) {
      const [to, from] = [recent(step.copy[0], writable()), recent(step.copy[1])];
      const length = Math.min(to.length, from.length);
      machine.copy(to.view(to.length - length, [length]), from.view(0, [length]));
    } else if (step.concat) {
      arrays.push(machine.concat(step.concat.map((back) => recent(back))));
    } else if (step.zeros) {
      arrays.push(machine.zeros([step.zeros[0]], step.zeros[1]));
    } else {
      const [count, body] = step.repeat;
      machine.repeat(count === 4 ? number : count, (turn) =>
        carryOut(machine, body, [...arrays], number, turn),
      );
    }
  }
  return (back) => recent(back);
}

/** Gives the program's results. */
export function perform(machine, program, { state, constant, array, number }) {
  for (const fixed of [constant, array]) fixed.fixed = true;
  const recent = carryOut(machine, program.steps, [constant, state, array], number, number);
  return program.results.map(recent);
}

/** A typed array that has a handle's methods. */
export class Window {
  constructor(data, size = [data.length]) {
    Object.assign(this, { data, size, length: data.length });
    this.type = Object.keys(TYPES).find((name) => data instanceof TYPES[name]);
  }

  view(offset, [length]) {
    return new Window(this.data.subarray(offset, offset + length));
  }

  reshape(size) {
    return new Window(this.data, size);
  }

  flat() {
    return new Window(this.data);
  }
}

/** Does at once, with ordinary kernel calls, what a Recorder records. */
export class Direct {
  constructor(gpu) {
    this.gpu = gpu;
  }

  launchMap(map, source, { into, ...settings }, ...windows) {
    const args = windows.map((w) => (w instanceof Window ? input(w.data, w.size) : w));
    const kernel = this.gpu.createKernelMap(map, source, settings);
    let results;
    if (settings.threads && into.result) {
      const scatter = this.gpu.createKernel(source, settings);
      results = { result: scatter.into(into.result.data.slice(), ...args) };
      scatter.destroy();
    } else {
      results = kernel(...args);
    }
    kernel.destroy();
    const Type = TYPES[settings.outputType];
    const flat = (rows) => new Window(Type.from([rows].flat().flatMap((row) => [...row])));
    const windowsOut = Object.fromEntries(Object.entries(results).map(([k, v]) => [k, flat(v)]));
    if (into.result) windowsOut.result = this.copy(into.result, windowsOut.result);
    return windowsOut;
  }

  copy(to, from) {
    to.data.set(from.data.slice());
    return to;
  }

  concat(parts) {
    return new Window(TYPES[parts[0].type].from(parts.flatMap(({ data }) => [...data])));
  }

  zeros([length], type) {
    return new Window(new TYPES[type](length));
  }

  repeat(count, body) {
    for (let turn = 0; turn < count; turn++) body(turn);
  }
}
