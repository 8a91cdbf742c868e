// The settled time of a frame.

const WARM_UP_FRAMES = 8;
const TIMED_MS = 250;
const PATIENCE_MS = 3000;

/**
 * The first frames compile, and automatic placement spends some on trials. Neither kind counts.
 * @param {import('./program.js').Painter} painter
 * @returns {Promise<{ ms: number, run?: import('breakeven').LastRun }>}
 */
export async function timeFrames({ paint, runner }) {
  const giveUp = performance.now() + PATIENCE_MS;
  let settled = { frames: 0, ms: 0, run: undefined };
  for (let frame = 0; settled.ms < TIMED_MS; frame++) {
    const start = performance.now();
    await paint(1);
    const end = performance.now();
    const run = runner?.lastRun;
    const isSettled = frame >= WARM_UP_FRAMES && !/trial|yet to earn/.test(run?.reason ?? '');
    if (run?.backend !== settled.run?.backend && isSettled) settled = { frames: 0, ms: 0, run };
    if (isSettled || (end > giveUp && frame > 0 && settled.frames === 0)) {
      settled = { frames: settled.frames + 1, ms: settled.ms + end - start, run };
    }
    if (end > giveUp && settled.frames > 0) break;
    // WebAssembly and WebGPU finish starting only between tasks.
    if (!isSettled) await new Promise((resolve) => setTimeout(resolve));
  }
  return { ms: settled.ms / settled.frames, run: settled.run };
}
