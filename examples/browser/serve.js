// npm run start:browser
import { SITE, buildPlayground } from './build.js';
import { serve } from './server.js';

await buildPlayground();
const { origin } = await serve([SITE], SITE);
console.log(`Open ${origin}/ in a browser. Ctrl+C stops the server.`);
