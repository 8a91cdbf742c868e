// npm run start:browser
import { serve } from './server.js';

const { origin } = await serve(['dist/browser', 'examples/browser']);
console.log(`Open ${origin}/examples/browser/ in a browser. Ctrl+C stops the server.`);
