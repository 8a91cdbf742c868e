"""The workloads as Numba loops: on every core, with fast math, and in the output's own precision.

The matrix products are left out, since Numba hands those to the same BLAS as NumPy.
"""

import math

import numpy as np
from numba import njit, prange

kernel = njit(parallel=True, fastmath=True, error_model="numpy", cache=True)


@kernel
def subtract(out, a, b):
    for i in prange(len(out)):
        out[i] = a[i] - b[i]


@kernel
def transcendental(out, a, b):
    one = out.dtype.type(1)
    for i in prange(len(out)):
        out[i] = math.log(a[i]) * math.sin(b[i]) + one / (one + math.exp(-a[i] * b[i]))


@kernel
def mandelbrot(out, scale):
    real = out.dtype.type
    for row in prange(out.shape[0]):
        cy = real(row) * scale - real(1.5)
        for column in range(out.shape[1]):
            cx = real(column) * scale - real(2)
            x, y, steps = real(0), real(0), 0
            while steps < 256 and x * x + y * y <= real(4):
                x, y = x * x - y * y + cx, real(2) * x * y + cy
                steps += 1
            out[row, column] = steps


@kernel
def search_julia(out, cx, cy, limit):
    real = out.dtype.type
    height, width = out.shape
    for row in prange(height):
        for column in range(width):
            x, y, steps = real(3 * column / width - 1.5), real(2 * row / height - 1), 0
            while steps < limit and x * x + y * y < real(4):
                x, y = x * x - y * y + cx, real(2) * x * y + cy
                steps += 1
            out[row, column] = steps


@njit(fastmath=True, cache=True)
def add_taps(line, source, weights):
    """Adds a row's correlation wherever all its taps are inside, in loops that vectorise."""
    inner = line[len(weights) // 2 : len(line) - len(weights) // 2]
    for i in range(len(weights)):
        shifted = source[i:]
        for x in range(len(inner)):
            inner[x] += weights[i] * shifted[x]


@kernel
def blur(out, image, weights):
    last = len(image) - 1
    for y in prange(len(out)):
        out[y] = 0
        for j in range(5):
            source = image[min(max(y + j - 2, 0), last)]
            add_taps(out[y], source, weights[j])
            for x in (0, 1, last - 1, last):
                for i in range(5):
                    out[y, x] += weights[j, i] * source[min(max(x + i - 2, 0), last)]


@kernel
def stencil_convolution(out, image, weights):
    height, width = out.shape
    for y in prange(height):
        out[y] = 0
        for j in range(max(3 - y, 0), min(height + 3 - y, 7)):
            add_taps(out[y], image[y + j - 3], weights[j])
            for x in (0, 1, 2, width - 3, width - 2, width - 1):
                for i in range(max(3 - x, 0), min(width + 3 - x, 7)):
                    out[y, x] += weights[j, i] * image[y + j - 3, x + i - 3]


@kernel
def potential(out, px, py, pz, mass):
    real = out.dtype.type
    for i in prange(len(out)):
        total = real(0)
        for j in range(len(out)):
            dx, dy, dz = px[j] - px[i], py[j] - py[i], pz[j] - pz[i]
            total += mass[j] / math.sqrt(dx * dx + dy * dy + dz * dz + real(0.01))
        out[i] = total


@kernel
def matvec(out, matrix, vector, length):
    for y in prange(len(out)):
        total = out.dtype.type(0)
        for i in range(length):
            total += matrix[y, i] * vector[i]
        out[y] = total


@kernel
def stencil_heat(out, u, rate):
    four = out.dtype.type(4)
    out[0], out[-1] = u[0], u[-1]
    for y in prange(1, len(out) - 1):
        line, above, here, below = out[y], u[y - 1], u[y], u[y + 1]
        line[0], line[-1] = here[0], here[-1]
        for x in range(len(line) - 2):
            around = above[x + 1] + below[x + 1] + here[x] + here[x + 2]
            line[x + 1] = here[x + 1] + rate * (around - four * here[x + 1])


@kernel
def stencil_life(out, cells):
    height, width = out.shape
    padded = np.zeros((height + 2, width + 2), np.uint8)
    padded[1:-1, 1:-1] = cells
    for y in prange(height):
        above, here, below = padded[y], padded[y + 1], padded[y + 2]
        for x in range(width):
            total = above[x] + above[x + 1] + above[x + 2] + here[x] + here[x + 2]
            total = np.uint8(total + below[x] + below[x + 1] + below[x + 2])
            out[y, x] = (total == 3) | ((total == 2) & (here[x + 1] == 1))


@kernel
def stencil_fir(out, signal, weights, taps):
    block = 2048
    for first in prange((len(out) + block - 1) // block):
        start, end = first * block, min((first + 1) * block, len(out))
        out[start:end] = 0
        for k in range(taps):
            part, source = out[max(start, k) : end], signal[max(start, k) - k :]
            for i in range(len(part)):
                part[i] += weights[k] * source[i]


@kernel
def stencil_3d(out, u):
    n = len(out)
    six, nothing = out.dtype.type(6), np.zeros(n, out.dtype)
    for z in prange(n):
        for y in range(n):
            line, here = out[z, y], u[z, y]
            up, down = u[z, y - 1] if y else nothing, u[z, y + 1] if y < n - 1 else nothing
            front, back = u[z - 1, y] if z else nothing, u[z + 1, y] if z < n - 1 else nothing
            for x in range(n):
                line[x] = up[x] + down[x] + front[x] + back[x] - six * here[x]
            for x in range(n - 2):
                line[x + 1] += here[x] + here[x + 2]
            line[0] += here[1]
            line[-1] += here[-2]


@kernel
def records_distance(out, points, x, y, z):
    rows = points.reshape(-1, 3)
    for i in prange(len(out)):
        dx, dy, dz = rows[i, 0] - x, rows[i, 1] - y, rows[i, 2] - z
        out[i] = math.sqrt(dx * dx + dy * dy + dz * dz)


@kernel
def records_luminance(out, pixels, width):
    real = out.dtype.type
    for y in prange(len(out)):
        row = pixels[4 * width * y :]
        for x in range(width):
            red, green, blue = real(row[4 * x]), real(row[4 * x + 1]), real(row[4 * x + 2])
            out[y, x] = real(0.299) * red + real(0.587) * green + real(0.114) * blue


@kernel
def records_gravity(out, bodies, count):
    real = out.dtype.type
    x, y, z, mass = bodies[0::4].copy(), bodies[1::4].copy(), bodies[2::4].copy(), bodies[3::4].copy()
    for i in prange(count):
        ax, ay, az = real(0), real(0), real(0)
        for j in range(count):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            squared = dx * dx + dy * dy + dz * dz + real(0.01)
            pull = mass[j] / (squared * math.sqrt(squared))
            ax += pull * dx
            ay += pull * dy
            az += pull * dz
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


@kernel
def strided_max_pool(out, image):
    for y in prange(len(out)):
        top, bottom = image[2 * y], image[2 * y + 1]
        for x in range(out.shape[1]):
            out[y, x] = max(top[2 * x], top[2 * x + 1], bottom[2 * x], bottom[2 * x + 1])


@kernel
def gathered_resize(out, image, scale):
    real = out.dtype.type
    for row in prange(len(out)):
        v = real(row) * scale
        above, below, down = image[int(v)], image[int(v) + 1], v - real(int(v))
        for column in range(out.shape[1]):
            u = real(column) * scale
            x = np.uint32(u)
            top = above[x] + (u - real(x)) * (above[x + 1] - above[x])
            bottom = below[x] + (u - real(x)) * (below[x + 1] - below[x])
            out[row, column] = top + down * (bottom - top)


@kernel
def search_nearest_centre(out, points, centres, count):
    for i in prange(len(out)):
        best, least = 0, out.dtype.type(1e30)
        for c in range(count):
            dx, dy = points[i, 0] - centres[c, 0], points[i, 1] - centres[c, 1]
            if dx * dx + dy * dy < least:
                best, least = c, dx * dx + dy * dy
        out[i] = best


@kernel
def search_row_argmin(out, costs):
    for y in prange(len(out)):
        best, least = 0, costs[y, 0]
        for i in range(costs.shape[1]):
            if costs[y, i] < least:
                best, least = i, costs[y, i]
        out[y] = best


@kernel
def search_shortest_paths(out, lengths):
    for y in prange(len(out)):
        line = out[y]
        line[:] = lengths[y]
        for k in range(len(out)):
            first, rest = lengths[y, k], lengths[k]
            for x in range(len(line)):
                line[x] = min(line[x], first + rest[x])


@kernel
def search_binary(out, ordered, queries, _count):
    for i in prange(len(out)):
        out[i] = np.searchsorted(ordered, queries[i])


@kernel
def pow_srgb(out, values, gamma):
    real = out.dtype.type
    for i in prange(len(out)):
        if values[i] <= real(0.04045):
            out[i] = values[i] / real(12.92)
        else:
            out[i] = ((values[i] + real(0.055)) / real(1.055)) ** gamma


@kernel
def tanh_gelu(out, values):
    real = out.dtype.type
    for i in prange(len(out)):
        x = values[i]
        inner = real(math.sqrt(2 / math.pi)) * (x + real(0.044715) * x * x * x)
        out[i] = real(0.5) * x * (real(1) + math.tanh(inner))


@kernel
def haversine(out, latitudes, longitudes, latitude, longitude):
    real = out.dtype.type
    for i in prange(len(out)):
        north = math.sin((latitudes[i] - latitude) / real(2))
        east = math.sin((longitudes[i] - longitude) / real(2))
        h = north * north + math.cos(latitude) * math.cos(latitudes[i]) * east * east
        out[i] = real(2 * 6371) * math.atan2(math.sqrt(h), math.sqrt(real(1) - h))


@kernel
def saxpy_odd(out, scale, a, b):
    for i in prange(len(out)):
        out[i] = scale * a[i] + b[i]


@kernel
def integer_monte_carlo(out, seeds):
    word, block = np.uint32, 512
    for first in prange((len(out) + block - 1) // block):
        states = seeds[first * block : (first + 1) * block].astype(word)
        hits = np.zeros(len(states), word)
        for _ in range(200):
            for i in range(len(states)):
                state = word(states[i] ^ states[i] << word(13))
                state = word(state ^ state >> word(17))
                states[i] = state = word(state ^ state << word(5))
                x, y = word(state & word(1023)), word(state >> word(10) & word(1023))
                hits[i] += word(word(x * x + y * y) < word(1024 * 1024))
        out[first * block : (first + 1) * block] = hits


@kernel
def sums_softmax(out, scores):
    real = out.dtype.type
    for y in prange(len(out)):
        line, row = out[y], scores[y]
        most, total = row[0], real(0)
        for x in range(len(row)):
            most = max(most, row[x])
        for x in range(len(row)):
            line[x] = math.exp(row[x] - most)
            total += line[x]
        for x in range(len(row)):
            line[x] *= real(len(row)) / total


@kernel
def sums_normalise(out, values, gains):
    real = out.dtype.type
    for y in prange(len(out)):
        line, row = out[y], values[y]
        total, squares = real(0), real(0)
        for x in range(len(row)):
            total += row[x]
        mean = total / real(len(row))
        for x in range(len(row)):
            squares += (row[x] - mean) * (row[x] - mean)
        scale = real(1) / math.sqrt(squares / real(len(row)) + real(1e-5))
        for x in range(len(row)):
            line[x] = gains[x] * (row[x] - mean) * scale


@kernel
def sums_long(out, a, b, n):
    absolute, squared = out.dtype.type(0), out.dtype.type(0)
    for i in prange(n):
        error = a[i] - b[i]
        absolute += abs(error)
        squared += error * error
    out[0, 0], out[0, 1] = absolute / n, squared / n


@kernel
def sums_histogram(out, values, bins):
    parts = 8
    counts = np.zeros((parts, bins), np.int32)
    for part in prange(parts):
        own, scale = counts[part], out.dtype.type(bins)
        for value in values[len(values) * part // parts : len(values) * (part + 1) // parts]:
            own[np.uint32(value * scale)] += 1
    for i in range(bins):
        out[i] = counts[:, i].sum()


@kernel
def sums_sparse_rows(out, starts, columns, values, vector):
    for row in prange(len(out)):
        total = out.dtype.type(0)
        for i in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
            total += values[i] * vector[np.uint32(columns[i])]
        out[row] = total
