// The `breakeven/ops` entry point.

import '../index.js';

export { Plan } from '../api/plan/plan.js';
export { histogram } from './histogram.js';
export { raggedMatvec, sparseMatvec } from './matvec.js';
export { argmax, argmin, max, min } from './extremes.js';
export { sum } from './sum.js';
export { compact } from './compact.js';
export { prefixSum } from './scan.js';
export { sort } from './sort.js';
export { topK } from './top.js';
export { segmentSum } from './segments.js';
export { transpose } from './transpose.js';
export { conv2d } from './conv2d.js';
export { matmul } from './matmul.js';
export { pool2d } from './pool2d.js';
export { valueAndGrad } from './gradients/index.js';
export { adam, sgd, softmaxCrossEntropy } from './gradients/training.js';
