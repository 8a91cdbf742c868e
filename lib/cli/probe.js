// Runs a test kernel on each of a backend's devices.
import { nodeEngine } from '../engines/node.js';
import { GPU } from '../index.js';
import { flatten, shareWrong } from './compare.js';

/**
 * @typedef {object} DeviceReport
 * @property {string} id
 * @property {string} name
 * @property {string} type
 * @property {string} [driver]
 * @property {string} [fault] why the test kernel failed
 * @property {import('./conform.js').Outcome[]} [checks]
 *
 * @typedef {object} BackendReport
 * @property {string} backend
 * @property {string} [title] of its API
 * @property {string} [loader] the Debian packages that it needs, whatever the GPU
 * @property {DeviceReport[]} devices
 * @property {string} [missing] why there are no devices
 * @property {string} [fault] how the driver brought the process down
 */

const CELLS = 1003;

/** Has a loop whose length differs between neighbours, a gather, integer work and `Math`. */
const TEST_KERNEL = `function (values) {
  let sum = 0;
  for (let i = 0; i <= this.thread.x % 7; i++) {
    sum += Math.sin(values[(this.thread.x * 31 + i) % values.length]);
  }
  return sum + ((this.thread.x ^ 5) >> 8);
}`;

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {ConstructorParameters<typeof GPU>[0]} options
 * @returns {string | undefined}
 */
function faultOf(options) {
  const values = Float32Array.from({ length: CELLS }, (_, i) => i / 100);
  const asJavaScript = new Function(`return ${TEST_KERNEL}`)();
  const expected = values.map((_, x) => asJavaScript.call({ thread: { x } }, values));
  try {
    const kernel = new GPU(options).createKernel(TEST_KERNEL, { output: [CELLS] });
    const wrong = Math.round(shareWrong(flatten(kernel(values)), expected) * CELLS);
    return wrong > 0 ? `${wrong} of ${CELLS} results were wrong` : undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/**
 * @param {string} backend
 * @returns {BackendReport}
 */
export function probe(backend) {
  if (backend === 'js') {
    const device = { id: 'js', name: `JavaScript, V8 ${process.versions.v8}`, type: 'cpu' };
    return { backend, devices: [{ ...device, fault: faultOf({ mode: 'js' }) }] };
  }
  const devices = nodeEngine.devices(backend).map(({ id, name, type, driver }) => ({
    id,
    name,
    type,
    driver,
    fault: faultOf({ device: id }),
  }));
  const { title, loader } = nodeEngine.backends?.find(({ name }) => name === backend) ?? {};
  // Pinning a backend that has no device throws the reason.
  const missing = devices.length > 0 ? undefined : faultOf({ mode: backend });
  return { backend, title, loader, devices, missing };
}
