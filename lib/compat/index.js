// The public names, the same on every platform.

import './members.js';

export { compile } from '../api/gpu.js';
export { Input, input } from '../api/input.js';
export { Kernel } from '../api/kernel.js';
export { Texture } from '../api/texture.js';
export { GPU } from './gpu.js';
export { CPUKernel, HeadlessGLKernel, WebGL2Kernel, WebGLKernel } from './kernel-classes.js';
export { alias, utils } from './utils.js';
