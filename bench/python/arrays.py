"""The workloads as operations on whole arrays, which NumPy and JAX both run."""

import functools
import math


class Arrays:
    """`xp` is numpy or jax.numpy, and `repeat(count, step, state)` is its loop."""

    def __init__(self, xp, repeat, shape, real):
        self.xp, self.repeat, self.shape, self.real = xp, repeat, shape, real

    def subtract(self, a, b):
        return a - b

    def transcendental(self, a, b):
        xp = self.xp
        return xp.log(a) * xp.sin(b) + 1 / (1 + xp.exp(-a * b))

    def matmul(self, a, b):
        return a @ b

    def _escape(self, x, y, cx, cy, limit, is_inside):
        def step(_, state):
            x, y, live, steps = state
            xx, yy = x * x, y * y
            live = live & is_inside(xx + yy)
            return xx - yy + cx, 2 * x * y + cy, live, steps + live

        live, steps = self.xp.ones(self.shape, bool), self.xp.zeros(self.shape, self.real)
        return self.repeat(limit, step, (x, y, live, steps))[3]

    def _grid(self):
        rows, columns = (self.xp.arange(n, dtype=self.real) for n in self.shape)
        return self.xp.meshgrid(columns, rows)

    def mandelbrot(self, scale):
        x, y = self._grid()
        return self._escape(0 * x, 0 * y, x * scale - 2, y * scale - 1.5, 256, lambda r: r <= 4)

    def search_julia(self, cx, cy, limit):
        (height, width), (x, y) = self.shape, self._grid()
        return self._escape(3 * x / width - 1.5, 2 * y / height - 1, cx, cy, limit, lambda r: r < 4)

    def _windows(self, padded, side):
        height, width = self.shape
        return (padded[j : j + height, i : i + width] for j in range(side) for i in range(side))

    def _correlate(self, image, weights, mode):
        side = len(weights)
        windows = self._windows(self.xp.pad(image, side // 2, mode=mode), side)
        return sum(window * weight for window, weight in zip(windows, weights.ravel()))

    def blur(self, image, weights):
        return self._correlate(image, weights, "edge")

    def stencil_convolution(self, image, weights):
        return self._correlate(image, weights, "constant")

    def potential(self, x, y, z, mass):
        squared = (x - x[:, None]) ** 2 + (y - y[:, None]) ** 2 + (z - z[:, None]) ** 2
        return (mass / self.xp.sqrt(squared + 0.01)).sum(axis=1)

    def matmul_flat_odd(self, a, b, inner, columns):
        return a.reshape(-1, inner) @ b.reshape(inner, columns)

    def matmul_transposed_right(self, a, b):
        return a @ b.T

    def matmul_transposed_left(self, a, b):
        return a.T @ b

    def matmul_bias_relu(self, samples, weights, biases):
        total = samples @ weights + biases
        return self.xp.maximum(total, 0.01 * total)

    matmul_batched = matmul

    def matvec(self, a, b, _length):
        return a @ b

    matvec_transposed = matvec

    def stencil_heat(self, u, rate):
        middle = u[1:-1, 1:-1]
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return u + self.xp.pad(rate * (around - 4 * middle), 1)

    def stencil_life(self, cells):
        neighbours = sum(self._windows(self.xp.pad(cells, 1), 3)) - cells
        return ((neighbours == 3) | ((neighbours == 2) & (cells == 1))).astype(self.real)

    def stencil_fir(self, signal, weights, _taps):
        return self.xp.convolve(signal, weights)[: len(signal)]

    def stencil_3d(self, u):
        padded, inner = self.xp.pad(u, 1), slice(1, -1)
        total = -6 * u
        for side in slice(None, -2), slice(2, None):
            total += padded[inner, inner, side] + padded[inner, side, inner]
            total += padded[side, inner, inner]
        return total

    def records_distance(self, points, x, y, z):
        px, py, pz = points.reshape(-1, 3).T
        return self.xp.sqrt((px - x) ** 2 + (py - y) ** 2 + (pz - z) ** 2)

    def records_luminance(self, pixels, _width):
        red, green, blue = (pixels[channel::4].astype(self.real) for channel in range(3))
        return 0.299 * red + 0.587 * green + 0.114 * blue

    def records_gravity(self, bodies, _count):
        *places, mass = bodies.reshape(-1, 4).T
        apart = [place - place[:, None] for place in places]
        squared = sum(d * d for d in apart) + 0.01
        pull = mass / (squared * self.xp.sqrt(squared))
        return self.xp.stack([(pull * d).sum(axis=1) for d in apart], axis=1)

    def strided_max_pool(self, image):
        corners = (image[j::2, i::2] for j in range(2) for i in range(2))
        return functools.reduce(self.xp.maximum, corners)

    def gathered_resize(self, image, scale):
        place = self.xp.arange(self.shape[0], dtype=self.real) * scale
        whole, part = place.astype(int), place - self.xp.floor(place)
        wide = image[:, whole] + part * (image[:, whole + 1] - image[:, whole])
        return wide[whole] + part[:, None] * (wide[whole + 1] - wide[whole])

    def search_nearest_centre(self, points, centres, _count):
        dx, dy = (points[:, axis, None] - centres[:, axis] for axis in range(2))
        return (dx * dx + dy * dy).argmin(axis=1)

    def search_row_argmin(self, costs):
        return costs.argmin(axis=1)

    def search_shortest_paths(self, lengths):
        def step(k, shortest):
            return self.xp.minimum(shortest, lengths[:, k, None] + lengths[k])

        return self.repeat(len(lengths), step, lengths)

    def search_binary(self, ordered, queries, _count):
        return self.xp.searchsorted(ordered, queries)

    def pow_srgb(self, values, gamma):
        return self.xp.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** gamma)

    def tanh_gelu(self, x):
        return 0.5 * x * (1 + self.xp.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))

    def haversine(self, latitudes, longitudes, latitude, longitude):
        xp = self.xp
        north, east = xp.sin((latitudes - latitude) / 2), xp.sin((longitudes - longitude) / 2)
        h = north * north + xp.cos(latitude) * xp.cos(latitudes) * east * east
        return 2 * 6371 * xp.arctan2(xp.sqrt(h), xp.sqrt(1 - h))

    def saxpy_odd(self, scale, a, b):
        return scale * a + b

    def integer_monte_carlo(self, seeds):
        def step(_, both):
            state, hits = both
            state = state ^ state << 13
            state ^= state >> 17
            state ^= state << 5
            x, y = state & 1023, state >> 10 & 1023
            return state, hits + (x * x + y * y < 1024 * 1024)

        state = seeds.astype("uint32")
        return self.repeat(200, step, (state, 0 * state))[1]

    def sums_softmax(self, scores):
        powers = self.xp.exp(scores - scores.max(axis=1, keepdims=True))
        return powers * (self.shape[1] / powers.sum(axis=1, keepdims=True))

    def sums_normalise(self, values, gains):
        apart = values - values.mean(axis=1, keepdims=True)
        return gains * apart / self.xp.sqrt((apart * apart).mean(axis=1, keepdims=True) + 1e-5)

    def sums_long(self, a, b, _n):
        error = a - b
        return self.xp.stack([abs(error).mean(), (error * error).mean()])

    def _add_up(self, places, weights=None):
        length = {"minlength" if self.xp.__name__ == "numpy" else "length": self.shape[0]}
        return self.xp.bincount(places, weights, **length)

    def sums_histogram(self, values, bins):
        return self._add_up((values * bins).astype(int))

    def sums_sparse_rows(self, starts, columns, values, vector):
        products = values * vector[columns]
        if self.xp.__name__ == "numpy":
            return self.xp.add.reduceat(products, starts[:-1])
        rows = self.xp.arange(self.shape[0])
        rows = self.xp.repeat(rows, self.xp.diff(starts), total_repeat_length=len(values))
        return self._add_up(rows, products)
