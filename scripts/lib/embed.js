import { readBinary } from '../../lib/engines/wasm/binary.js';

/** An esbuild plugin that puts breakeven.wasm into the bundle as text. */
export const embedWasm = {
  name: 'embed wasm',
  setup(build) {
    build.onLoad({ filter: /wasm[\\/]binary\.js$/ }, () => {
      const text = readBinary()?.toString('base64');
      const decoding = `{
        const characters = atob('${text}');
        const bytes = new Uint8Array(characters.length);
        for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
        return bytes;
      }`;
      return {
        contents: `export const isBuilt = () => ${Boolean(text)}, readBinary = () => ${text ? decoding : null};`,
      };
    });
  },
};
