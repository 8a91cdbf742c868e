// Bundlers get this along with each entry point for browsers, since they do not all copy assets.

import './browser.js';
import { platform } from './core/platform.js';
import { readBinary } from './engines/wasm/binary.js';

platform.wasm.read = readBinary;
