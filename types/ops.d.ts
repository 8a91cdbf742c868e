import * as ops from './ops.cjs';

export * from './ops.cjs';
export default ops;
