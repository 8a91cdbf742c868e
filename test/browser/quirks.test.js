// Chromium's software renderer, made to behave as real GPUs and other browsers are reported to.

import t from 'tap';

import { startBrowser } from './support.js';

const open = await startBrowser(t);

function inPage(title, prepare, action, check) {
  if (!open) return;
  t.test(title, async (t) => {
    const page = await open(t, undefined, prepare);
    check(t, await page.evaluate(action));
  });
}

function asIphone() {
  const gl = WebGL2RenderingContext.prototype;
  const { drawBuffers, checkFramebufferStatus, drawArrays } = gl;
  // Every attachment here has 128 bits.
  let fits = true;
  gl.drawBuffers = function (buffers) {
    fits = buffers.length <= 4;
    drawBuffers.call(this, buffers);
  };
  gl.checkFramebufferStatus = function (target) {
    return fits ? checkFramebufferStatus.call(this, target) : this.FRAMEBUFFER_UNSUPPORTED;
  };
  gl.drawArrays = function (...args) {
    if (fits) drawArrays.apply(this, args);
  };
}

inPage(
  'five vec4 outputs are drawn where a pixel has 512 bits',
  asIphone,
  () => {
    const parts = ['a', 'b', 'c', 'd'];
    const map = parts.map((name) => [name, `function ${name}(x) { return [x, x, x, x + 1]; }`]);
    const kernel = new GPU({ mode: 'webgl2' }).createKernelMap(
      Object.fromEntries(map),
      'function (n) { a(n); b(2 * n); c(3 * n); d(4 * n); return [n, n, n, 5 * n + 1]; }',
      { output: [2] },
    );
    const results = kernel(10);
    return [...parts, 'result'].map((name) => results[name][1][3]);
  },
  (t, cells) => t.strictSame(cells, [11, 21, 31, 41, 51]),
);

function asWebKit() {
  const { requestAdapter } = navigator.gpu;
  navigator.gpu.requestAdapter = function (options) {
    globalThis.asked = options?.powerPreference;
    return requestAdapter.call(this, options);
  };
  const { createShaderModule } = GPUDevice.prototype;
  GPUDevice.prototype.createShaderModule = function (descriptor) {
    const arrays = descriptor.code.matchAll(/var<private> \w+: array<\w+, (\d+)>/g);
    globalThis.hasPrivateArray ||= descriptor.code.includes('var<private>');
    const bytes = [...arrays].reduce((sum, [, length]) => sum + 4 * length, 0);
    if (bytes > 8192) throw new Error(`${bytes} bytes of private arrays`);
    return createShaderModule.call(this, descriptor);
  };
}

inPage(
  'local arrays may pass 8 KiB on WebGPU',
  asWebKit,
  async () => {
    const source = `function (n) {
      const small = new Float32Array(1500);
      const large = new Float32Array(6000);
      const last = new Int32Array(3000);
      for (let i = 0; i < n; i++) {
        small[i % 1500] = i;
        large[i] = this.thread.x + i;
        last[i >> 1] = this.thread.x - i;
      }
      return small[this.thread.x] + large[n - 1 - this.thread.x] + 2 * last[this.thread.x];
    }`;
    // More cells than one dispatch has room for.
    const settings = { output: [700], precision: 'single' };
    const run = async (mode) => [...(await new GPU({ mode }).createKernel(source, settings)(6000))];
    return [await run('webgpu'), await run('js'), globalThis.asked, globalThis.hasPrivateArray];
  },
  (t, [actual, expected, asked, hasPrivateArray]) => {
    t.ok(hasPrivateArray);
    t.strictSame(actual, expected);
    t.equal(asked, 'high-performance');
  },
);

/** A clock that only work moves, by `msPerCell`; and the time of each submission. */
function withWatchdog() {
  let now = 0;
  performance.now = () => now;
  globalThis.times = [];
  const spend = (cells) => {
    globalThis.times.push(cells * globalThis.msPerCell);
    now += cells * globalThis.msPerCell;
  };
  const gl = WebGL2RenderingContext.prototype;
  const { drawArrays } = gl;
  gl.drawArrays = function (...args) {
    const [, , width, height] = this.getParameter(this.VIEWPORT);
    spend(width * height);
    drawArrays.apply(this, args);
  };
  const pass = GPUComputePassEncoder.prototype;
  const { dispatchWorkgroups } = pass;
  const { createShaderModule } = GPUDevice.prototype;
  let threads = 0;
  GPUDevice.prototype.createShaderModule = function (descriptor) {
    threads = Number(/@workgroup_size\((\d+), 1, 1\)/.exec(descriptor.code)[1]);
    return createShaderModule.call(this, descriptor);
  };
  pass.dispatchWorkgroups = function (groups) {
    spend(threads * groups);
    dispatchWorkgroups.call(this, groups);
  };
}

inPage(
  'slices follow the time of the first',
  withWatchdog,
  async () => {
    const outcomes = [];
    for (const mode of ['webgl2', 'webgpu']) {
      for (const [launchMs, turns] of [
        [1500, 301],
        [1, 302],
      ]) {
        const cells = 2 ** 18;
        Object.assign(globalThis, { times: [], msPerCell: launchMs / cells });
        const kernel = new GPU({ mode }).createKernel(
          `function () {
            let sum = this.thread.x;
            for (let i = 0; i < ${turns}; i++) sum = (sum ^ i) + (sum >> 30) | 0;
            return sum - (sum & 1023) + 1;
          }`,
          { output: [cells], outputType: 'int32' },
        );
        const isWritten = (await kernel()).every((cell) => cell & 1);
        outcomes.push({ launchMs, isWritten, times: globalThis.times });
      }
    }
    return outcomes;
  },
  (t, outcomes) => {
    for (const { launchMs, isWritten, times } of outcomes) {
      t.ok(isWritten);
      if (launchMs === 1) t.equal(times.length, 2, 'a quick kernel is cut once');
      else
        t.ok(Math.max(...times) < 500 && times.length < 30, `slices of ${times.map(Math.round)}`);
    }
  },
);
