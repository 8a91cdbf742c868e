import * as breakeven from './index.cjs';

export * from './index.cjs';

/** The class, with the other names on it. */
declare const GPU: typeof breakeven.GPU & typeof breakeven;
type GPU = breakeven.GPU;
export default GPU;
