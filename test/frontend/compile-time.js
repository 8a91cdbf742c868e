// Prints how compile time grows: node test/frontend/compile-time.js

import { GROWING } from './large.js';
import { build, errorOf } from './support.js';

function milliseconds(source) {
  const start = performance.now();
  errorOf(() => build(source));
  return Math.round(performance.now() - start);
}

const table = {};
for (const [name, { source, sizes }] of Object.entries(GROWING)) {
  const [largest, refused] = sizes;
  table[name] = {
    largest,
    'ms at a tenth': milliseconds(source(Math.ceil(largest / 10))),
    'ms at largest': milliseconds(source(largest)),
    'ms to refuse': milliseconds(source(refused)),
  };
}
console.table(table);
