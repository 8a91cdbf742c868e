// The `breakeven/ops` entry point.

import '../index.js';

export { Plan } from '../plan/plan.js';
export { transpose } from './transpose.js';
export { conv2d } from './conv2d.js';
export { matmul } from './matmul.js';
export { pool2d } from './pool2d.js';
