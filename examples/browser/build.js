// Builds the playground as a static site: npm run build:playground
import fs from 'node:fs';

import * as esbuild from 'esbuild';

import { inRoot, root, runAsScript } from '../../scripts/lib/project.js';

export const SITE = 'build/playground';

export async function buildPlayground() {
  fs.rmSync(inRoot(SITE), { recursive: true, force: true });
  await esbuild.build({
    absWorkingDir: root,
    entryPoints: ['page.js', 'worker.js', 'style.css', 'index.html'].map(
      (name) => `examples/browser/${name}`,
    ),
    loader: { '.html': 'copy' },
    bundle: true,
    minify: true,
    format: 'esm',
    outdir: SITE,
  });
}

await runAsScript(import.meta.url, async () => {
  await buildPlayground();
  console.log(`The site is in ${SITE}. Any web server can serve it.`);
});
