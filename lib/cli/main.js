#!/usr/bin/env node
import { createError } from '../core/errors.js';
import { bench } from './bench.js';
import { conformCommand } from './conform.js';
import { devices } from './devices.js';
import { doctor, probeCommand } from './doctor.js';
import { explain } from './explain.js';
import { simulate } from './simulate/index.js';
import { version } from './version.js';

const USAGE = `Usage: breakeven COMMAND

  devices [--json]       List the devices that kernels can run on.
  doctor [--json]        Run a test kernel on each, and say how to get the drivers that are missing.
      --check              also run a short conformance suite on each, for a report of a bug
  bench [KERNEL_FILE]    Time a kernel over many sizes on every device, and say where each wins.
      --max CELLS          the largest output (default: 4194304)
      --device ID,...      only these devices, beside JavaScript and automatic placement
      --precision P        single or double, on every device (default: single)
      --time MS            how long to time each point for (default: 30)
      --svg FILE           where to write the curves (default: breakeven.svg)
      --json               print the figures as JSON
  explain KERNEL_FILE    Say what the compiler does with a kernel, and why.
      --size CELLS         of the output (default: 1048576)
      --precision P        single or double
      --target T           js, avx2, avx512, neon, wasm, opencl or glsl (default: this processor)
      --ir PASS            print the IR after this pass, or after all
      --code               print the machine code, the shader or the JavaScript
  simulate MODEL_FILE    Run a spiking network, and write its probes and a plot of them.
      --steps N            how far (default: the model's "steps", or else 1000)
      --time SECONDS       the same, in simulated time
      --out FOLDER         where to write (default: the model's name, with "-probes")
      --format F           csv or npy (default: csv)
      --functions FILE     a module that exports nodeFunctions, neuronTypes or inputs
      --mode M             js, simd, wasm, opencl or gl (default: automatic)

A kernel file holds one function, or is a module that exports it as the default or as "kernel".
A module may also export args(size) and settings(size); otherwise they are made up to fit.`;

/** @type {Record<string, (args: string[]) => void | Promise<void>>} */
const COMMANDS = {
  devices,
  doctor,
  bench,
  explain,
  simulate,
  probe: probeCommand,
  conform: conformCommand,
};

/** @param {string[]} words */
async function main(words) {
  const [name = 'help', ...args] = words;
  if (name === 'help' || words.includes('--help') || words.includes('-h'))
    return console.log(USAGE);
  if (name === '--version' || name === '-v') return console.log(version());
  if (!Object.hasOwn(COMMANDS, name)) {
    throw createError('ERR_ARGUMENT', `There is no command "${name}".\n\n${USAGE}`);
  }
  await COMMANDS[name](args);
}

main(process.argv.slice(2)).catch((error) => {
  // An error with no code is a fault of ours or of the user's module, and needs its stack.
  console.error(error?.code ? `breakeven: ${error.message}` : error);
  process.exitCode = 1;
});
