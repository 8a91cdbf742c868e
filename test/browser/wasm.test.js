// How the WebAssembly gets to a page, and its threads there.

import * as esbuild from 'esbuild';
import t from 'tap';

import { root } from '../../scripts/lib/project.js';
import { startBrowser } from './support.js';

const open = await startBrowser(t);
const test = (title, body) => open && t.test(title, body);

const PINNED = `(GPU) => {
  const kernel = new GPU({ mode: 'wasm' }).createKernel('function () { return this.thread.x * 2; }', { output: [9] });
  return [kernel()[8], kernel.lastRun.backend];
}`;

function countDownloads(page) {
  const types = [];
  page.on(
    'request',
    (request) => request.url().endsWith('.wasm') && types.push(request.resourceType()),
  );
  return types;
}

test('it is fetched only once it pays, and in the background if the page goes on', async (t) => {
  const page = await open(t);
  const downloads = countDownloads(page);
  await page.evaluate(() => {
    const kernel = new GPU().createKernel((a) => a + 1, { output: [100] });
    for (let i = 0; i < 1000; i++) kernel(i);
  });
  t.same(downloads, []);
  const backends = await page.evaluate(async () => {
    const source = `function () {
      let sum = 0;
      for (let i = 0; i < 50; i++) sum += Math.sqrt(i + this.thread.x);
      return sum;
    }`;
    const kernel = new GPU().createKernel(source, { output: [10_000] });
    const seen = new Set();
    for (let call = 0; call < 2000 && !seen.has('wasm'); call++) {
      kernel();
      seen.add(kernel.lastRun.backend);
      await new Promise((resolve) => setTimeout(resolve, 4));
    }
    return [...seen];
  });
  t.same(backends, ['js', 'wasm']);
  t.same(downloads, ['fetch']);
});

test('without the file, calls stay on js and a pin says what is missing', async (t) => {
  const page = await open(t);
  await page.route('**/*.wasm', (route) => route.fulfill({ status: 404 }));
  const outcome = await page.evaluate((pinned) => {
    const source =
      'function (n) { let i = 0; for (; i < 1e7; i++) if (i >= n) break; return i / 7; }';
    const kernel = new GPU().createKernel(source, { output: [100] });
    const automatic = [kernel(14)[0], kernel.lastRun.backend];
    try {
      return eval(pinned)(GPU);
    } catch ({ code, message }) {
      return [automatic, code, message];
    }
  }, PINNED);
  t.match(outcome, [[2, 'js'], 'ERR_NO_BACKEND', /breakeven\.wasm must lie beside.*404/]);
});

test('a bundle needs no other file', async (t) => {
  const page = await open(t);
  const downloads = countDownloads(page);
  const imports = [
    "import { GPU } from 'breakeven'",
    "const GPU = require('breakeven/dist/gpu-browser.js')",
  ];
  for (const line of imports) {
    const stdin = { contents: `${line}; globalThis.outcome = (${PINNED})(GPU);`, resolveDir: root };
    const { outputFiles } = await esbuild.build({ stdin, bundle: true, write: false });
    await page.evaluate(() => (globalThis.outcome = null));
    await page.addScriptTag({ content: outputFiles[0].text });
    t.same(await page.evaluate(() => globalThis.outcome), [16, 'wasm'], line);
  }
  t.same(downloads, []);
});

test('the script finds it from a classic Worker', async (t) => {
  const page = await open(t);
  const outcome = await page.evaluate((pinned) => {
    const source = `importScripts('${location.origin}/dist/browser/breakeven.min.js'); postMessage((${pinned})(GPU))`;
    const worker = new Worker(URL.createObjectURL(new Blob([source])));
    return new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => resolve(message);
    });
  }, PINNED);
  t.same(outcome, [16, 'wasm']);
});

test('on an isolated page an async call leaves the thread, and can be cancelled', async (t) => {
  const page = await open(t);
  const outcome = await page.evaluate(async () => {
    const source = `function (n) {
      let x = this.thread.x;
      for (let i = 0; i < n; i++) x = (x * 5 + 1) & 0xffff;
      return x;
    }`;
    const kernel = new GPU({ mode: 'wasm' }).createKernel(source, { output: [4096] });
    const endless = kernel.exec(2 ** 29, { signal: AbortSignal.timeout(100) });
    const stopped = await endless.then(
      () => 'finished',
      ({ name }) => name,
    );
    return [stopped, (await kernel.exec(65536))[77]];
  });
  // The generator's period is 65536.
  t.same(outcome, ['TimeoutError', 77]);
});
