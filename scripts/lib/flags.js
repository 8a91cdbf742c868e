// How the sources are read when node-gyp is not in charge. binding.gyp says the same.
import { isWasmOnly } from './project.js';

const EVERY_FILE = ['-Isrc', '-D_GNU_SOURCE', '-Wall', '-Wextra'];
const BINDING = [
  '-std=c++17',
  '-DNAPI_VERSION=8',
  '-DNAPI_CPP_EXCEPTIONS',
  '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
  '-isystemnode_modules/node-addon-api',
  '-isystemnode_modules/node-api-headers/include',
];

export const flagsFor = (file) => [
  ...EVERY_FILE,
  ...(isWasmOnly(file) ? ['--target=wasm32-wasi', '-matomics'] : []),
  ...(file.endsWith('.cc') ? BINDING : ['-std=c11']),
];
