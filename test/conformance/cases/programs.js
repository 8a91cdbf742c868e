// Whole programs of the kinds that people write. All are exact, or end in a choice.

import { range, wholes } from '../reference.js';

const words = wholes(16, 1, -(2 ** 31), 2 ** 31, Int32Array);
const primes = range(310, (i) => i + 2).filter((n) =>
  range(n - 2, (i) => n % (i + 2)).every(Boolean),
);
const fractionBits = (value) => Math.floor((value % 1) * 2 ** 32);

export default [
  {
    name: 'a block of SHA-256',
    kernel: `function (block) {
      const K = [${primes.map((prime) => fractionBits(Math.cbrt(prime)))}];
      const turn = (word, by) => (word >>> by) | (word << (32 - by));
      const w = new Uint32Array(64);
      for (let i = 0; i < 16; i++) w[i] = block[i] + this.thread.x;
      for (let i = 16; i < 64; i++) {
        const [p, q] = [w[i - 15], w[i - 2]];
        w[i] = w[i - 16] + (turn(p, 7) ^ turn(p, 18) ^ (p >>> 3)) +
          w[i - 7] + (turn(q, 17) ^ turn(q, 19) ^ (q >>> 10));
      }
      let [a, b, c, d, e, f, g, h] = [${primes.slice(0, 8).map((prime) => fractionBits(Math.sqrt(prime)))}];
      for (let i = 0; i < 64; i++) {
        const first = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) + K[i] + w[i];
        const second = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        [h, g, f, e, d, c, b, a] = [g, f, e, (d + first) | 0, c, b, a, (first + second) | 0];
      }
      return [a, d, e, h];
    }`,
    output: [9],
    args: [words],
    settings: { outputType: 'uint32' },
  },
  {
    name: 'checksums, and a generator with its state in a closure',
    kernel: function (data) {
      const generator = (state) => () => (state = (state * 48271) % 2147483647);
      const next = generator(this.thread.x + 1);
      let [shifted, multiplied, low, high] = [2166136261, 5381, 1, 0];
      for (let i = 0; i < data.length; i++) {
        const byte = (data[i] ^ next()) & 255;
        shifted ^= byte;
        shifted +=
          (shifted << 1) + (shifted << 4) + (shifted << 7) + (shifted << 8) + (shifted << 24);
        multiplied = (multiplied * 33 + byte) % 4294967296;
        low = (low + byte) % 65521;
        high = (high + low) % 65521;
      }
      return [shifted, multiplied, high * 65536 + low];
    },
    output: [9],
    args: [words],
    settings: { outputType: 'uint32' },
  },
  {
    name: 'the nearest sphere that a ray hits',
    kernel: function () {
      const dot = (p, q) => p[0] * q[0] + p[1] * q[1] + p[2] * q[2];
      const spheres = [
        { centre: [0, 0, 5], radius: 1.3, colour: [1, 0, 0] },
        { centre: [1, 0, 3], radius: 0.6, colour: [0, 1, 0] },
      ];
      function intersect(ray, { centre, radius, colour }) {
        const along = dot(centre, ray);
        const room = along ** 2 - dot(ray, ray) * (dot(centre, centre) - radius ** 2);
        if (room < 0) return null;
        return { distance: along - Math.sqrt(room), colour };
      }
      const ray = [(this.thread.x - 8) / 10, 0, 1];
      let nearest = null;
      for (const sphere of spheres) {
        const hit = intersect(ray, sphere);
        if (hit && (!nearest || hit.distance < nearest.distance)) nearest = hit;
      }
      return nearest?.colour ?? [0, 0, 1];
    },
    output: [17],
  },
  {
    name: 'a median filter',
    kernel: function (signal) {
      const sorted = new Array(9).fill(0);
      for (let i = 0; i < 9; i++) {
        const value = signal[this.thread.x + i];
        let at = i;
        for (; at > 0 && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1];
        sorted[at] = value;
      }
      return sorted[4];
    },
    output: [20],
    args: [wholes(28, 2, -50, 50)],
  },
];
