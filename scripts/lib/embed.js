import { readBinary } from '../../lib/engines/wasm/binary.js';

/** An esbuild plugin that puts breakeven.wasm into the bundle as hex, which gzips better than base64. */
export const embedWasm = {
  name: 'embed wasm',
  setup(build) {
    build.onLoad({ filter: /wasm[\\/]binary\.js$/ }, () => {
      const text = readBinary()?.toString('hex');
      const decoding = `{
        const text = '${text}';
        const digit = (at) => (text.charCodeAt(at) & 15) + 9 * (text.charCodeAt(at) >> 6);
        const bytes = new Uint8Array(text.length / 2);
        for (let i = 0; i < bytes.length; i++) bytes[i] = 16 * digit(2 * i) + digit(2 * i + 1);
        return bytes;
      }`;
      return {
        contents: `export const isBuilt = () => ${Boolean(text)}, readBinary = () => ${text ? decoding : null};`,
      };
    });
  },
};
