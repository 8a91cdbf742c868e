import * as breakeven from './index.cjs';

export * from './index.cjs';
export default breakeven;
