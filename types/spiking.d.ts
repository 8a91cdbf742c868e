import * as spiking from './spiking.cjs';

export * from './spiking.cjs';
export default spiking;
