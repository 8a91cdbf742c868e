// The public names, the same on every platform.

export {
  CPUKernel,
  HeadlessGLKernel,
  WebGL2Kernel,
  WebGLKernel,
} from '../compat/kernel-classes.js';
export { alias, utils } from '../compat/utils.js';
export { GPU } from './gpu.js';
export { Input, input } from './input.js';
export { Kernel } from './kernel.js';
export { Texture } from './texture.js';
