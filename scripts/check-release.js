// Stops `npm publish` unless every target has a binary that was built from today's sources.
import { TARGETS, whyUnfit } from './lib/prebuilds.js';
import { runAsScript } from './lib/project.js';

await runAsScript(import.meta.url, () => {
  const problems = Object.entries(TARGETS)
    .map(([target, { file }]) => whyUnfit(target) && `prebuilds/${file} ${whyUnfit(target)}.`)
    .filter(Boolean);
  if (problems.length > 0) {
    throw new Error(`${problems.join('\n')}\nRun "npm run prebuild" before a release.`);
  }
});
