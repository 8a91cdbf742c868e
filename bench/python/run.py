"""Times workloads on NumPy, Numba or JAX, for bench/lib/python.js.

The arguments are the library, and a list of jobs as JSON. Their arrays and results are in files.
Prints each one's median milliseconds for a call, or null if the library has no form of it.
"""

import json
import os
import statistics
import sys
import time

import numpy as np


def on_numpy(name, shape, real, args):
    from arrays import Arrays

    def repeat(count, step, state):
        for i in range(count):
            state = step(i, state)
        return state

    function = getattr(Arrays(np, repeat, shape, real), name)
    np.seterr(all="ignore")
    return lambda: function(*args)


def on_jax(name, shape, real, args):
    import jax
    from arrays import Arrays

    jax.config.update("jax_enable_x64", real is np.float64)

    def repeat(count, step, state):
        return jax.lax.fori_loop(0, count, step, state)

    function = getattr(Arrays(jax.numpy, repeat, shape, real), name)
    counts = [i for i, arg in enumerate(args) if isinstance(arg, int)]
    compiled = jax.jit(function, static_argnums=counts)
    # The data is JAX's own before the clock starts, and the result stays so.
    args = [arg if isinstance(arg, int) else jax.device_put(arg) for arg in args]
    return lambda: compiled(*args).block_until_ready()


def on_numba(name, shape, real, args):
    import loops

    function = getattr(loops, name, None)

    def call():
        out = np.empty(shape, real)
        function(out, *args)
        return out

    return function and call


def read_argument(argument, real):
    if isinstance(argument, dict):
        return np.fromfile(argument["file"], argument["type"]).reshape(argument["shape"])
    return real(argument) if isinstance(argument, float) else argument


def median_ms(call, budget):
    """Like lib/cli/timing.js: half the budget to warm up, then batches of 2 ms or more."""

    def batch(calls):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) * 1e3 / calls

    calls = 1
    warm_at = time.perf_counter() + budget / 2e3
    while True:
        ms = batch(calls)
        if ms * calls < 2:
            calls *= 2
        if time.perf_counter() > warm_at:
            break
    if ms > budget:
        return ms
    samples = []
    done_at = time.perf_counter() + budget / 1e3
    while len(samples) < 3 or time.perf_counter() < done_at:
        samples.append(batch(calls))
    return statistics.median(samples)


def time_job(library, job):
    real = np.dtype(job["real"]).type
    prepare = {"numpy": on_numpy, "jax": on_jax, "numba": on_numba}[library]
    args = [read_argument(argument, real) for argument in job["args"]]
    call = prepare(job["function"], tuple(job["shape"]), real, args)
    if not call:
        return None
    np.asarray(call(), np.float64).tofile(os.path.join(job["folder"], "result"))
    return median_ms(call, job["budgetMs"])


if __name__ == "__main__":
    print(json.dumps([time_job(sys.argv[1], job) for job in json.loads(sys.argv[2])]))
