// The `breakeven/ops` entry point.

import '../index.js';

export { Plan } from '../plan/plan.js';
export { transpose } from './transpose.js';
