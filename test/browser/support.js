// Real headless Chromium, with WebGL2 and WebGPU on its software renderer, and pages on loopback.
// With BROWSER_UNDER_TEST=firefox it is Firefox, on Mesa's software drivers.

import { spawn } from 'node:child_process';
import { once } from 'node:events';

import { chromium } from 'playwright-core';

import { serve } from '../../examples/browser/server.js';
import { findProgram } from '../../scripts/lib/system.js';

const FLAGS = [
  '--disable-quic',
  '--enable-unsafe-swiftshader',
  '--enable-unsafe-webgpu',
  '--js-flags=--expose-gc',
  '--use-angle=swiftshader',
  '--use-webgpu-adapter=swiftshader',
];
const PREFERENCES = {
  'dom.webgpu.enabled': true,
  'gfx.webgpu.ignore-blocklist': true,
  'webgl.force-enabled': true,
};

const BROWSERS = {
  chromium: {
    program: 'chromium',
    launch: (executablePath) => chromium.launch({ executablePath, args: FLAGS }),
  },
  firefox: {
    program: 'firefox-esr',
    // Playwright needs its own build of Firefox. Without a display, Firefox has no WebGL.
    async launch(executablePath, t) {
      const screen = spawn('Xvfb', ['-displayfd', '1'], { stdio: ['ignore', 'pipe', 'ignore'] });
      t.teardown(() => screen.kill());
      const env = { ...process.env, DISPLAY: `:${Number(await once(screen.stdout, 'data'))}` };
      const { launch } = await import('puppeteer-core');
      const options = { executablePath, env, headless: false, extraPrefsFirefox: PREFERENCES };
      return launch({ browser: 'firefox', ...options });
    },
  },
};

const FOLDERS = [
  'build/browser',
  'build/playground',
  'dist/browser',
  'examples',
  'test/browser',
  'test/conformance',
  'test/onnx/fixtures',
  'test/random',
];

/**
 * Starts the browser for a tap file, and gives `open(path)`. Where there is none, it records a skip,
 * or a failure if every backend is required, and gives null.
 */
export async function startBrowser(t) {
  const name = process.env.BROWSER_UNDER_TEST ?? 'chromium';
  const { program, launch } = BROWSERS[name];
  const executablePath = process.env[name.toUpperCase()] ?? findProgram(program);
  if (!executablePath) {
    const why = `${program} is not on PATH, and ${name.toUpperCase()} names no other`;
    const isRequired =
      process.env.BREAKEVEN_REQUIRE_BACKENDS === '1' && process.platform === 'linux';
    if (isRequired) t.fail(why);
    else t.pass('browser', { skip: why });
    return null;
  }
  t.setTimeout(300_000);
  const server = await serve(FOLDERS);
  t.teardown(server.close);
  const browser = await launch(executablePath, t);
  t.teardown(() => browser.close());

  /** Opens a page for one test, which fails on any uncaught error or any complaint of the GPU's. */
  return async function open(t, path = 'test/browser/pages/module.html', prepare = undefined) {
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    t.teardown(() => page.close());
    page.on('pageerror', (error) => t.error(error));
    page.on('console', (message) => {
      if (
        /GL_INVALID|INVALID_(OPERATION|VALUE|ENUM)|While (validating|encoding)/.test(message.text())
      ) {
        t.fail(message.text());
      }
    });
    if (prepare) await (page.addInitScript ?? page.evaluateOnNewDocument).call(page, prepare);
    await page.goto(`${server.origin}/${path}`);
    return page;
  };
}
