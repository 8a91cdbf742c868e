// The `breakeven/spiking` entry point.

import '../index.js';

export { Simulator } from './simulator.js';
