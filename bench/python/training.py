"""Trains the networks of bench/gradients.js on JAX, from the same weights and on the same batches.

The argument is a job as JSON, whose arrays are in files. Prints the milliseconds of the fastest
epoch, and the share of the unseen digits that are right after the last.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np


def dense(weights, images):
    w1, b1, w2, b2 = weights
    return jax.nn.relu(images.reshape(-1, 784) @ w1 + b1) @ w2 + b2


def convolutional(weights, images):
    *layers, w, b = weights
    for filters, bias in zip(layers[::2], layers[1::2]):
        axes = ("NHWC", "OIHW", "NHWC")
        sums = jax.lax.conv_general_dilated(images, filters, (1, 1), "VALID", dimension_numbers=axes) + bias
        images = jax.nn.relu(jax.lax.reduce_window(sums, -jnp.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"))
    return images.reshape(len(images), -1) @ w + b


def main(job):
    def read(array):
        return jnp.asarray(np.fromfile(array["file"], array["type"]).reshape(array["shape"]))

    network = {"dense": dense, "convolutional": convolutional}[job["network"]]
    pixels, labels, unseen, answers = map(read, job["data"])

    def loss(weights, images, wanted):
        logs = jax.nn.log_softmax(network(weights, images))
        return -jnp.take_along_axis(logs, wanted[:, None], 1).mean()

    def step(state, batch):
        weights, means, squares, steps = state
        value, grads = jax.value_and_grad(loss)(weights, *batch)
        steps += 1
        means = [0.9 * m + 0.1 * g for m, g in zip(means, grads)]
        squares = [0.999 * s + 0.001 * g * g for s, g in zip(squares, grads)]
        weights = [
            w - 0.001 * (m / (1 - 0.9**steps)) / (jnp.sqrt(s / (1 - 0.999**steps)) + 1e-8)
            for w, m, s in zip(weights, means, squares)
        ]
        return (weights, means, squares, steps), value

    weights = list(map(read, job["weights"]))
    state = (weights, *([jnp.zeros_like(w) for w in weights] for _ in range(2)), jnp.float32(0))
    batches = list(zip(pixels, labels))
    compiled = jax.jit(step, donate_argnums=0).lower(state, batches[0]).compile()
    times = []
    for _ in range(job["epochs"]):
        start = time.perf_counter()
        for batch in batches:
            state, value = compiled(state, batch)
        value.block_until_ready()
        times.append(1e3 * (time.perf_counter() - start))
    right = network(state[0], unseen).argmax(1) == answers
    print(json.dumps({"ms": min(times), "accuracy": float(right.mean())}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
