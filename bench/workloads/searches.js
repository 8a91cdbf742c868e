// Searches for a minimum, and loops whose length differs from cell to cell.
import { noise } from './noise.js';

const nearestCentre = (n, count) => ({
  data: () => [noise(2 * n, 1), noise(2 * count, 2), count],
  shapes: [
    [2, n],
    [2, count],
  ],
  settings: { output: [n] },
  strayCells: 0.001, // near ties
  kernel: function (points, centres, count) {
    let best = 0;
    let least = 1e30;
    for (let c = 0; c < count; c++) {
      const dx = points[this.thread.x][0] - centres[c][0];
      const dy = points[this.thread.x][1] - centres[c][1];
      const distance = dx * dx + dy * dy;
      if (distance < least) {
        least = distance;
        best = c;
      }
    }
    return best;
  },
  plain(points, centres) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) {
      const x = points[2 * i];
      const y = points[2 * i + 1];
      let best = 0;
      let least = Infinity;
      for (let c = 0; c < count; c++) {
        const dx = x - centres[2 * c];
        const dy = y - centres[2 * c + 1];
        const distance = dx * dx + dy * dy;
        if (distance < least) {
          least = distance;
          best = c;
        }
      }
      out[i] = best;
    }
    return out;
  },
});

const rowArgmin = (rows, columns) => ({
  data: () => [noise(rows * columns, 1)],
  shapes: [[columns, rows]],
  settings: { output: [rows], constants: { columns } },
  kernel: function (costs) {
    let best = 0;
    let least = costs[this.thread.x][0];
    for (let i = 1; i < this.constants.columns; i++) {
      const cost = costs[this.thread.x][i];
      if (cost < least) {
        least = cost;
        best = i;
      }
    }
    return best;
  },
  plain(costs) {
    const out = new Float32Array(rows);
    for (let y = 0; y < rows; y++) {
      let best = 0;
      let least = costs[y * columns];
      for (let i = 1; i < columns; i++) {
        const cost = costs[y * columns + i];
        if (cost < least) {
          least = cost;
          best = i;
        }
      }
      out[y] = best;
    }
    return out;
  },
});

const shortestPaths = (n) => ({
  data: () => [noise(n * n, 1)],
  shapes: [[n, n]],
  settings: { output: [n, n], constants: { n } },
  kernel: function (lengths) {
    let shortest = lengths[this.thread.y][this.thread.x];
    for (let k = 0; k < this.constants.n; k++) {
      shortest = Math.min(shortest, lengths[this.thread.y][k] + lengths[k][this.thread.x]);
    }
    return shortest;
  },
  plain(lengths) {
    const out = lengths.slice();
    for (let y = 0; y < n; y++) {
      for (let k = 0; k < n; k++) {
        const first = lengths[y * n + k];
        for (let x = 0; x < n; x++) {
          const length = first + lengths[k * n + x];
          if (length < out[y * n + x]) out[y * n + x] = length;
        }
      }
    }
    return out;
  },
});

const binarySearch = (n, count) => ({
  data: () => [noise(count, 1).sort(), noise(n, 2), count],
  settings: { output: [n] },
  kernel: function (sorted, queries, count) {
    let low = 0;
    let high = count;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (sorted[middle] < queries[this.thread.x]) low = middle + 1;
      else high = middle;
    }
    return low;
  },
  plain(sorted, queries) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) {
      let low = 0;
      let high = count;
      while (low < high) {
        const middle = (low + high) >> 1;
        if (sorted[middle] < queries[i]) low = middle + 1;
        else high = middle;
      }
      out[i] = low;
    }
    return out;
  },
});

const julia = (width, height) => ({
  data: () => [-0.4, 0.6, 100],
  settings: { output: [width, height] },
  strayCells: 0.005,
  kernel: function (cx, cy, limit) {
    let x = (3 * this.thread.x) / this.output.x - 1.5;
    let y = (2 * this.thread.y) / this.output.y - 1;
    let steps = 0;
    while (steps < limit && x * x + y * y < 4) {
      const next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
      steps++;
    }
    return steps;
  },
  plain(cx, cy, limit) {
    const out = new Float32Array(width * height);
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        let x = (3 * column) / width - 1.5;
        let y = (2 * row) / height - 1;
        let steps = 0;
        while (steps < limit && x * x + y * y < 4) {
          const next = x * x - y * y + cx;
          y = 2 * x * y + cy;
          x = next;
          steps++;
        }
        out[row * width + column] = steps;
      }
    }
    return out;
  },
});

export const searches = {
  'search-nearest-centre': nearestCentre(100003, 61),
  'search-row-argmin': rowArgmin(1531, 1021),
  'search-shortest-paths': shortestPaths(293),
  'search-binary': binarySearch(200003, 4099),
  'search-julia': julia(803, 601),
};
