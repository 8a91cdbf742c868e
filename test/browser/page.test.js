// The builds as pages use them: globals, canvases, Workers, a strict policy, a bundler.

import * as esbuild from 'esbuild';
import t from 'tap';

import { root } from '../../scripts/lib/project.js';
import { startBrowser } from './support.js';

const open = await startBrowser(t);
const test = (title, body) => open && t.test(title, body);

test("the script tag's global is the class and the namespace", async (t) => {
  const page = await open(t, 'test/browser/pages/script.html');
  const outcome = await page.evaluate(() => {
    const source = function (a) {
      return Math.sqrt(a[this.thread.y][this.thread.x]);
    };
    const [first, second] = [new GPU(), new GPU.GPU()].map((gpu) =>
      gpu.createKernel(source, { output: [1, 2], pipeline: true }),
    );
    const texture = first(second(GPU.input([16, 81], [1, 2])));
    // These are made from the build's own source, which is minified.
    const standalone = new Function(`return ${first.toString([[4], [9]])}`)()();
    return [
      texture instanceof GPU.Texture && texture.constructor.name,
      texture.toArray().map(([value]) => value),
      standalone([[25], [36]])
        .toArray()
        .map(([value]) => value),
    ];
  });
  t.strictSame(outcome, ['Texture', [2, 3], [5, 6]]);
});

for (const mode of ['js', 'wasm', 'webgl2', 'webgpu']) {
  test(`pictures go in and frames come out [${mode}]`, async (t) => {
    const page = await open(t);
    const { expected, drawn, unloaded } = await page.evaluate(async (mode) => {
      const [width, height] = [5, 3];
      const newCanvas = () => Object.assign(document.createElement('canvas'), { width, height });
      const pixelsOf = (source) => {
        const context = newCanvas().getContext('2d');
        context.drawImage(source, 0, 0);
        return [...context.getImageData(0, 0, width, height).data];
      };
      const bytes = Array.from({ length: width * height * 4 }, (_, i) =>
        i % 4 === 3 ? 255 : 4 * i,
      );
      const canvas = newCanvas();
      const data = new ImageData(Uint8ClampedArray.from(bytes), width);
      const stream = canvas.captureStream();
      const video = Object.assign(document.createElement('video'), {
        muted: true,
        srcObject: stream,
      });
      const repaint = setInterval(() => canvas.getContext('2d').putImageData(data, 0, 0), 20);
      await video.play();
      clearInterval(repaint);
      const image = Object.assign(new Image(1, 1), { src: canvas.toDataURL() });
      await image.decode();

      // Row 0 is at the bottom, so the top row keeps its blue.
      function swap(picture) {
        const [red, green, blue] = picture[this.thread.y][this.thread.x];
        this.color(green, red, this.thread.y === 2 ? blue : 0);
      }
      const swapped = (pixels) =>
        pixels.map(
          (value, i) => [pixels[i + 1], pixels[i - 1], i < 4 * width ? value : 0, 255][i % 4],
        );
      const settings = { output: [width, height], graphical: true };
      const kernel = new GPU({ mode }).createKernel(swap, settings);
      const [expected, drawn] = [{}, {}];
      for (const picture of [canvas, image, await createImageBitmap(canvas), data, video]) {
        const { name } = picture.constructor;
        await kernel(picture);
        if (mode === 'webgl2' && [canvas, video].includes(picture)) {
          [expected[`${name} copies`], drawn[`${name} copies`]] = [0, kernel.lastRun.bytesCopied];
        }
        expected[name] = swapped(picture === video ? pixelsOf(video) : bytes);
        drawn[name] = pixelsOf(kernel.canvas);
      }
      [expected.getPixels, drawn.getPixels] = [
        expected.HTMLVideoElement,
        [...(await kernel.getPixels())],
      ];

      const own = document.createElement('canvas');
      const context = own.getContext('webgl2', { preserveDrawingBuffer: true });
      await new GPU({ mode, canvas: own, context }).createKernel(swap, settings)(image);
      [expected.ownContext, drawn.ownContext] = [swapped(bytes), pixelsOf(own)];
      const unloaded = await (async () => kernel(new Image()))().catch(({ message }) => message);
      return { expected, drawn, unloaded };
    }, mode);
    for (const name in expected) t.strictSame(drawn[name], expected[name], name);
    t.match(unloaded, /no pixels yet/);
  });
}

test('the parser knows every name that the engine does, and regular expressions', async (t) => {
  const page = await open(t);
  const outcome = await page.evaluate(() => {
    const source = 'function (größe, 𝑥, a\u0301) { return größe + 𝑥 * a\u0301; }';
    const kernel = new GPU().createKernel(source, { output: [1] });
    const matches = globalThis.library.compile((text) => /\p{L}[/]/u.test(text), { strict: false });
    const refusal = (() => {
      try {
        return new GPU().createKernel('function (a€) { return 1; }', { output: [1] })(1);
      } catch ({ code }) {
        return code;
      }
    })();
    return [kernel(1, 2, 3)[0], matches('é/'), refusal];
  });
  t.strictSame(outcome, [7, true, 'ERR_KERNEL_SYNTAX']);
});

test('GLSL needs its own script, and then runs', async (t) => {
  const page = await open(t, 'test/browser/pages/script.html');
  const run = () => {
    const gpu = new GPU({ mode: 'webgl2' });
    gpu.addNativeFunction('side', 'float side(vec2 v) { return length(v); }');
    return gpu.createKernel('function (x) { return side([x, 4]); }', { output: [1] })(3)[0];
  };
  await t.rejects(page.evaluate(run), /import 'breakeven\/glsl'/);
  await page.addScriptTag({ url: '/dist/browser/glsl.min.js' });
  t.equal(await page.evaluate(run), 5);
});

test('an ONNX model loads from a URL, and runs on every backend', async (t) => {
  const page = await open(t);
  const digits = await page.evaluate(async () => {
    const { InferenceSession, Tensor } = await import('/dist/browser/onnx.js');
    const pixels = new Float32Array(28 * 28);
    for (let y = 4; y < 24; y++) pixels.fill(1, 28 * y + 13, 28 * y + 16);
    const found = [];
    for (const mode of [undefined, 'wasm', 'webgl2', 'webgpu']) {
      const session = await InferenceSession.create('/test/onnx/fixtures/mnist-7.onnx', { mode });
      const outputs = await session.run({ Input3: new Tensor('float32', pixels, [1, 1, 28, 28]) });
      const { data } = outputs.Plus214_Output_0;
      found.push(data.indexOf(Math.max(...data)));
    }
    return [
      ...found,
      await InferenceSession.create('/absent.onnx').catch(({ message }) => message),
    ];
  });
  t.match(digits, [1, 1, 1, 1, /absent\.onnx.*404/]);
});

test('every backend runs in a Web Worker', async (t) => {
  const page = await open(t);
  const results = await page.evaluate(
    () =>
      new Promise((resolve, reject) => {
        const worker = new Worker('worker.js', { type: 'module' });
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = ({ message }) => reject(new Error(message));
      }),
  );
  const pixel = [3, 2, 1, 255];
  t.strictSame(results, { js: pixel, wasm: pixel, webgl2: pixel, webgpu: pixel });
});

test('where eval is forbidden, js says what it needs and the GPU backends work', async (t) => {
  const page = await open(t, 'test/browser/pages/policy.html');
  const outcomes = await page.evaluate(async () => {
    while (!globalThis.outcomes) await new Promise((resolve) => setTimeout(resolve, 20));
    return globalThis.outcomes;
  });
  t.match(outcomes, [
    { code: 'ERR_NO_BACKEND', message: /Policy.*'unsafe-eval'.*'webgl2'/ },
    30,
    30,
  ]);
});

test('brain.js, bundled with gpu.js aliased, trains XOR', async (t) => {
  await esbuild.build({
    absWorkingDir: root,
    entryPoints: ['test/browser/pages/brain.js'],
    outfile: 'build/browser/brain.js',
    alias: { 'gpu.js': 'breakeven' },
    bundle: true,
  });
  const page = await open(t);
  await page.addScriptTag({ url: '/build/browser/brain.js' });
  const train = (...args) => page.evaluate((args) => globalThis.train(...args), args);
  const { predictions, ...trained } = await train({}, 20_000);
  t.strictSame(trained, { isOurs: true, backend: 'js' });
  t.strictSame(predictions.map(Math.round), [0, 1, 1, 0]);

  const [onJs, onGl] = [await train({ mode: 'js' }, 20), await train({ mode: 'webgl2' }, 20)];
  t.equal(onGl.backend, 'webgl2');
  t.ok(onGl.predictions.every((value, i) => Math.abs(value - onJs.predictions[i]) < 1e-4));
});
