// Draws and times the user's function, where it can be stopped.

import { Program } from './program.js';
import { timeFrames } from './timing.js';

const KERNEL_MODES = ['js', 'wasm', 'webgl2', 'webgpu'];

/** @type {(kind: string, details?: object) => void} */
const say = (kind, details) => postMessage({ kind, ...details });

const nextMessage = () =>
  new Promise((resolve) =>
    addEventListener('message', ({ data }) => resolve(data), { once: true }),
  );

/**
 * @param {Uint8ClampedArray} pixels
 * @param {number} size
 */
function show(pixels, size) {
  say('frame', { image: new ImageData(pixels.slice(), size, size) });
}

/**
 * @param {Program} program
 * @param {import('./program.js').Painter} automatic
 */
async function compare(program, automatic) {
  const modes = program.isKernel ? KERNEL_MODES : [];
  const rivals = [
    ['plain loop', () => program.plainLoop()],
    ...modes.map((mode) => [mode, () => program.on(mode)]),
    [program.isKernel ? 'automatic' : 'compile', () => automatic],
  ];
  let plainMs = 0;
  for (const [done, [name, make]] of rivals.entries()) {
    say('progress', { text: `Timing: ${name}…`, done, total: rivals.length });
    let painter;
    try {
      painter = make();
      const { ms, run } = await timeFrames(painter);
      if (!run) plainMs = ms;
      const where = painter === automatic ? `It chose ${run.backend}` : run?.device;
      say('row', { name, ms, speed: plainMs / ms, where: where ?? 'The function itself' });
    } catch (error) {
      say('row', { name, where: error.message });
    }
    if (painter !== automatic) await painter?.gpu?.destroy();
  }
}

async function main() {
  const { source, size } = await nextMessage();
  const program = new Program(source, size);
  const automatic = program.on();
  say('progress', { text: 'Drawing…', done: 0, total: 1 });
  show(automatic.picture(0), size);
  await compare(program, automatic);
  say('explanation', { text: automatic.runner.explain() });
  say(program.moves ? 'moving' : 'done');
  for (const start = performance.now(); program.moves; await nextMessage()) {
    show(automatic.picture((performance.now() - start) / 1000), size);
  }
}

main().catch((error) => say('error', { message: String(error?.message ?? error) }));
