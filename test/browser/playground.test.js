// The playground, used as a newcomer would use it.
import t from 'tap';

import { SITE, buildPlayground } from '../../examples/browser/build.js';
import { SAMPLES } from '../../examples/browser/samples.js';
import { serve } from '../../examples/browser/server.js';
import { startBrowser } from './support.js';

const open = await startBrowser(t);
const test = (name, body) => open && t.test(name, { timeout: 300_000 }, body);
if (open) await buildPlayground();

const RED = 'function () { this.color(1, 0, 0); }';
const visit = (t, fields) => open(t, `${SITE}/#${new URLSearchParams({ size: 8, ...fields })}`);
const settled = (page) => page.waitForSelector('#times[aria-busy=false]');
const rowsOf = (page) => page.locator('#times tbody tr').allInnerTexts();
const isStale = (page) => page.isVisible('figcaption');
const pixelsOf = (page) =>
  page.evaluate(() => [
    ...document.querySelector('canvas').getContext('2d').getImageData(0, 0, 8, 8).data,
  ]);

async function type(page, text) {
  await page.click('.cm-content');
  await page.keyboard.press('ControlOrMeta+A');
  await page.keyboard.insertText(text);
}

async function run(page, text) {
  await type(page, text);
  await page.keyboard.press('ControlOrMeta+Enter');
}

test('it draws, times each backend and explains, and fits a phone', async (t) => {
  const page = await visit(t, { code: '// Red.\n() => { this.color(1, 0, 0); }; // An arrow.' });
  await page.setViewportSize({ width: 320, height: 640 });
  await settled(page);
  const rows = await rowsOf(page);
  const names = ['plain loop', 'js', 'wasm', 'webgl2', 'webgpu', 'automatic'];
  t.match(
    rows,
    names.map((name) => new RegExp(`^${name}\\s+[\\d.e-]+ ms\\s+[\\d.e-]+ ×`)),
  );
  t.notMatch(await page.innerText('#explanation'), /trial/);
  t.match(await page.innerText('#explanation'), /Arithmetic/);
  t.strictSame((await pixelsOf(page)).slice(0, 4), [255, 0, 0, 255]);
  t.notOk(await isStale(page));
  t.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

  await run(page, '\n\nfunction () {\n  this.color(red, 0, 0);\n}');
  t.match(await page.innerText('#error:not(:empty)'), /red is not defined on line 4/);
  t.equal(await page.innerText('.cm-lintRange-error'), 'red');
  t.ok(await isStale(page));
  await run(page, 'function () {\n  this.color(1 0);\n}');
  await page.waitForSelector('#error:has-text("Unexpected token on line 2")');
});

test('every sample draws, and an ordinary function is compiled and moves', async (t) => {
  const page = await visit(t, { size: 128 });
  for (const name of SAMPLES.keys()) {
    await page.selectOption('#sample', name);
    await page.waitForSelector('#view:not([data-stale])');
  }
  await page.selectOption('#sample', 'An ordinary function');
  await settled(page);
  t.match(await rowsOf(page), [/^plain loop\s+[\d.]+ ms/, /^compile\s+[\d.]+ ms/]);
  t.match(await page.innerText('#explanation'), /Line \d/);
  const before = String(await pixelsOf(page));
  while (String(await pixelsOf(page)) === before) await page.waitForTimeout(50);
  t.equal(await page.innerText('#status'), 'Playing.');
});

test('a loop that does not end can be stopped, or is reported', async (t) => {
  const page = await visit(t, { code: 'function (pixels) { while (true) {} }' });
  await page.waitForSelector('#status:has-text("Drawing")');
  await type(page, SAMPLES.get('Ripples').replace('i++', 'i--'));
  await page.click('#stop');
  t.equal(await page.innerText('#status'), 'Stopped.');
  t.ok(await isStale(page));
  await page.click('#run');
  t.match(await page.innerText('#error:not(:empty)'), /did not end on line 5/);
});

test('an edit survives a reload and a look at a sample', async (t) => {
  const page = await open(t, `${SITE}/?size=24&sample=Gradient`);
  t.equal(await page.inputValue('#size'), '24');
  await type(page, RED);
  await page.reload();
  t.equal(await page.innerText('.cm-content'), RED);
  await page.focus('#sample');
  await page.keyboard.press('ArrowDown');
  t.match(await page.innerText('.cm-content'), /imaginary/);
  await page.reload();
  await page.selectOption('#sample', 'Your code');
  t.equal(await page.innerText('.cm-content'), RED);
  t.equal(await page.inputValue('#size'), '24');
});

test('code from a link stays in the Worker, and its messages stay text', async (t) => {
  const markup = '<img id=planted src=none>';
  const code = `function (pixels) { throw new Error(typeof document + '${markup}'); }`;
  const page = await visit(t, { code, sample: markup });
  t.equal(await page.innerText('#error:not(:empty)'), `undefined${markup}`);
  t.equal(await page.locator('#planted').count(), 0);
});

test('the site is served at the root', async (t) => {
  const { origin, close } = await serve([SITE], SITE);
  t.teardown(close);
  t.match(await (await fetch(`${origin}/`)).text(), /<title>breakeven playground/);
  t.equal((await fetch(`${origin}/package.json`)).status, 404);
});
