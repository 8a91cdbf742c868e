// In a bundle, scripts/bundle.js makes this a `require` inside the function.

import './index.js';

export const loadGlsl = () => {};
