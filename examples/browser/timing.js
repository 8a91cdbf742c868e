// Times a graphical kernel on one backend, or as the loop that one would write without breakeven.

import { GPU } from '../../dist/browser/index.js';

const WARM_UP_FRAMES = 8;
const TIMED_MS = 300;

/** The time of a frame in ms. The first frames compile, and let automatic placement settle. */
async function time(frame) {
  const warmUntil = performance.now() + 10 * TIMED_MS;
  for (let i = 0; i < WARM_UP_FRAMES && performance.now() < warmUntil; i++) await frame();
  const start = performance.now();
  let frames = 0;
  for (; performance.now() - start < TIMED_MS; frames++) await frame();
  return (performance.now() - start) / frames;
}

export async function timePlainLoop(source, size) {
  const kernel = new Function(`return (${source}\n)`)();
  const pixels = new Uint8ClampedArray(4 * size * size);
  const thread = { x: 0, y: 0, z: 0 };
  const self = {
    thread,
    output: { x: size, y: size, z: 1 },
    color(red, green, blue, alpha = 1) {
      const at = 4 * ((size - 1 - thread.y) * size + thread.x);
      pixels[at] = 255 * red;
      pixels[at + 1] = 255 * green;
      pixels[at + 2] = 255 * blue;
      pixels[at + 3] = 255 * alpha;
    },
  };
  const ms = await time(() => {
    for (thread.y = 0; thread.y < size; thread.y++) {
      for (thread.x = 0; thread.x < size; thread.x++) kernel.call(self);
    }
  });
  return { ms, where: 'The same function, called for each pixel' };
}

/** Each frame is read back, so that the time includes all of the GPU's work. */
export async function timeBackend(source, size, mode) {
  const gpu = new GPU({ mode });
  try {
    const kernel = gpu.createKernel(source, {
      output: [size, size],
      graphical: true,
      pipeline: true,
    });
    const pixels = new Uint8ClampedArray(4 * size * size);
    const ms = await time(() => kernel.into(pixels));
    const { backend, device, reason } = kernel.lastRun;
    return { ms, where: mode ? device : `${backend}. ${reason}` };
  } finally {
    await gpu.destroy();
  }
}
