// One formula for each element.
import { noise } from './noise.js';

const srgb = (n) => ({
  data: () => [noise(n, 1), 2.4],
  settings: { output: [n] },
  kernel: function (values, gamma) {
    const value = values[this.thread.x];
    return value <= 0.04045 ? value / 12.92 : Math.pow((value + 0.055) / 1.055, gamma);
  },
  plain(values, gamma) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) {
      const value = values[i];
      out[i] = value <= 0.04045 ? value / 12.92 : Math.pow((value + 0.055) / 1.055, gamma);
    }
    return out;
  },
});

const gelu = (n) => ({
  data: () => [noise(n, 1, -4, 4)],
  settings: { output: [n] },
  kernel: function (values) {
    const x = values[this.thread.x];
    return 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * Math.pow(x, 3))));
  },
  plain(values) {
    const out = new Float32Array(n);
    const scale = Math.sqrt(2 / Math.PI);
    for (let i = 0; i < n; i++) {
      const x = values[i];
      out[i] = 0.5 * x * (1 + Math.tanh(scale * (x + 0.044715 * x * x * x)));
    }
    return out;
  },
});

function greatCircle(latitude1, longitude1, latitude2, longitude2) {
  const north = Math.sin((latitude2 - latitude1) / 2);
  const east = Math.sin((longitude2 - longitude1) / 2);
  const h = north * north + Math.cos(latitude1) * Math.cos(latitude2) * east * east;
  return 2 * 6371 * Math.atan2(Math.sqrt(h), Math.sqrt(1 - h));
}

const haversine = (n) => ({
  data: () => [noise(n, 1, -1, 1), noise(n, 2, -2, 2), 0.9, 0.1],
  settings: { output: [n], functions: [greatCircle] },
  kernel: function (latitudes, longitudes, latitude, longitude) {
    return greatCircle(latitude, longitude, latitudes[this.thread.x], longitudes[this.thread.x]);
  },
  plain(latitudes, longitudes, latitude, longitude) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) {
      out[i] = greatCircle(latitude, longitude, latitudes[i], longitudes[i]);
    }
    return out;
  },
});

const saxpy = (n) => ({
  data: () => [2.5, noise(n, 1), noise(n, 2)],
  settings: { output: [n] },
  kernel: function (scale, a, b) {
    return scale * a[this.thread.x] + b[this.thread.x];
  },
  plain(scale, a, b) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) out[i] = scale * a[i] + b[i];
    return out;
  },
});

const monteCarlo = (n, draws) => ({
  data: () => [noise(n, 1, 1, 2 ** 31, Int32Array)],
  settings: { output: [n], constants: { draws } },
  kernel: function (seeds) {
    let state = seeds[this.thread.x];
    let hits = 0;
    for (let i = 0; i < this.constants.draws; i++) {
      state ^= state << 13;
      state ^= state >>> 17;
      state ^= state << 5;
      const x = state & 1023;
      const y = (state >>> 10) & 1023;
      if (x * x + y * y < 1024 * 1024) hits++;
    }
    return hits;
  },
  plain(seeds) {
    const out = new Float32Array(n);
    for (let cell = 0; cell < n; cell++) {
      let state = seeds[cell];
      let hits = 0;
      for (let i = 0; i < draws; i++) {
        state ^= state << 13;
        state ^= state >>> 17;
        state ^= state << 5;
        const x = state & 1023;
        const y = (state >>> 10) & 1023;
        if (x * x + y * y < 1024 * 1024) hits++;
      }
      out[cell] = hits;
    }
    return out;
  },
});

export const elementwise = {
  'pow-srgb': srgb(500009),
  'tanh-gelu': gelu(500009),
  haversine: haversine(250007),
  'saxpy-odd': saxpy(1000003),
  'integer-monte-carlo': monteCarlo(20011, 200),
};
