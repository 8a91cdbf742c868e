// A WebGL2 context. Data lies in unsigned integer textures, which keep every bit and need no
// extension to be drawn to or read. Pictures lie in RGBA textures of their own shape.

import { createError } from '../../core/errors.js';
import { formatBytes } from '../../core/format.js';
import { bytesOf } from '../browser/contents.js';
import { describeDevice, lostError } from '../browser/device.js';

/** @typedef {import('../browser/device.js').Format} Format */
/** @typedef {import('../browser/device.js').WebDevice} WebDevice */
/** @typedef {import('../browser/memory.js').Block} Block */

/** By the words in a texel: the texture's format, and that of its pixels. */
const TEXELS = /** @type {const} */ ({
  1: ['R32UI', 'RED_INTEGER'],
  2: ['RG32UI', 'RG_INTEGER'],
  4: ['RGBA32UI', 'RGBA_INTEGER'],
});

/** @param {Format} format */
const texelsOf = ({ lanes }) => TEXELS[/** @type {1 | 2 | 4} */ (lanes)];

/** @type {(width: number, rows: number, lanes: number, isPicture?: boolean) => Format} */
export function textureFormat(width, rows, lanes, isPicture = false) {
  const key = `${lanes} ${width} ${rows} ${isPicture}`;
  return { key, bytes: 4 * lanes * rows * width, lanes, width, rows, isPicture };
}

/** Of the engine's own few fragment shaders. */
export const PREAMBLE = `#version 300 es
precision highp float;
precision highp int;
precision highp usampler2D;
`;

/** One triangle that covers the viewport. */
const COVER = `#version 300 es
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }`;

/** @implements {WebDevice} */
export class GlDevice {
  /** @type {Map<string, WebGLProgram>} */
  #utilities = new Map();
  /** @type {number | undefined} */
  #pixelWords;
  #drawsPicture = false;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    // Firefox answers this plainly, and warns if the extension is asked for.
    let name = String(gl.getParameter(gl.RENDERER));
    const debug = /^WebKit/.test(name) && gl.getExtension('WEBGL_debug_renderer_info');
    if (debug) name = gl.getParameter(debug.UNMASKED_RENDERER_WEBGL);
    this.info = { ...describeDevice('webgl2', name), driver: String(gl.getParameter(gl.VERSION)) };
    /** @type {number} */
    this.maxSide = gl.getParameter(gl.MAX_TEXTURE_SIZE);
    /** @type {number} */
    this.maxInputs = gl.getParameter(gl.MAX_TEXTURE_IMAGE_UNITS);
    /** @type {number} */
    this.maxOutputs = gl.getParameter(gl.MAX_DRAW_BUFFERS);
    this.framebuffer = gl.createFramebuffer();
    gl.disable(gl.DITHER);
  }

  isLost() {
    return this.gl.isContextLost();
  }

  /** Calls on a lost context do nothing, without a word. */
  checkAlive() {
    if (this.isLost()) throw lostError('WebGL2 context');
  }

  /**
   * About a square, whose width is a power of two.
   * @param {number} byteLength
   * @param {number} [lanes] the least that will do
   * @returns {Format}
   */
  formatFor(byteLength, lanes = 1) {
    const texels = Math.max(Math.ceil(byteLength / 4 / lanes), 1);
    const width = 2 ** Math.ceil(Math.log2(texels) / 2);
    if (width <= this.maxSide) return textureFormat(width, Math.ceil(texels / width), lanes);
    if (lanes < 4) return this.formatFor(byteLength, 4);
    throw createError(
      'ERR_UNSUPPORTED',
      `An array of ${formatBytes(byteLength)} is more than a WebGL2 texture holds here.`,
    );
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  pictureFormat(width, height) {
    return Math.max(width, height) > this.maxSide ? null : textureFormat(width, height, 1, true);
  }

  /** @param {Format} format */
  create(format) {
    const { gl } = this;
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    const storage = gl[format.isPicture ? 'RGBA8' : texelsOf(format)[0]];
    gl.texStorage2D(gl.TEXTURE_2D, 1, storage, format.width, format.rows);
    if (gl.getError() === gl.NO_ERROR) return texture;
    gl.deleteTexture(texture);
    this.checkAlive();
    throw createError('ERR_OUT_OF_MEMORY', `WebGL2 has no room for ${formatBytes(format.bytes)}.`);
  }

  /** @param {Pick<Block, 'handle'>} block */
  destroy({ handle }) {
    this.gl.deleteTexture(handle);
  }

  /**
   * @param {Pick<Block, 'handle' | 'format'>} block
   * @param {Uint32Array} words
   */
  upload({ handle, format }, words) {
    const { gl } = this;
    const { width } = format;
    const rowWords = width * format.lanes;
    const [pixels, type] = format.isPicture
      ? [gl.RGBA, gl.UNSIGNED_BYTE]
      : [gl[texelsOf(format)[1]], gl.UNSIGNED_INT];
    /** @type {(y: number, rows: number, data: Uint32Array) => void} */
    const send = (y, rows, data) =>
      gl.texSubImage2D(
        gl.TEXTURE_2D,
        0,
        0,
        y,
        width,
        rows,
        pixels,
        type,
        format.isPicture ? bytesOf(data) : data,
      );
    const fullRows = Math.floor(words.length / rowWords);
    gl.bindTexture(gl.TEXTURE_2D, handle);
    if (fullRows > 0) send(0, fullRows, words);
    if (fullRows === format.rows) return;
    const lastRow = new Uint32Array(rowWords);
    lastRow.set(words.subarray(fullRows * rowWords));
    send(fullRows, 1, lastRow);
  }

  /**
   * @param {Block} block
   * @param {Uint32Array} words
   */
  download(block, words) {
    const { length, read, unpack } = this.#planRead(block, words);
    const pixels = length === words.length ? words : new Uint32Array(length);
    read(pixels);
    this.checkAlive();
    unpack(pixels);
  }

  /**
   * @param {Block} block
   * @param {Uint32Array} words
   */
  async downloadAsync(block, words) {
    const { gl } = this;
    const { length, read, unpack } = this.#planRead(block, words);
    const staging = gl.createBuffer();
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, staging);
    gl.bufferData(gl.PIXEL_PACK_BUFFER, 4 * length, gl.STREAM_READ);
    read(null);
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
    await this.idle();
    const pixels = length === words.length ? words : new Uint32Array(length);
    gl.bindBuffer(gl.COPY_READ_BUFFER, staging);
    gl.getBufferSubData(gl.COPY_READ_BUFFER, 0, pixels);
    gl.deleteBuffer(staging);
    this.checkAlive();
    if (gl.getError() !== gl.NO_ERROR) {
      throw createError('ERR_OUT_OF_MEMORY', 'WebGL2 has no room to read a result.');
    }
    unpack(pixels);
  }

  /**
   * Whole rows are read, and as four words a texel unless the browser offers the texture's own.
   * @param {Block} block
   * @param {Uint32Array} words
   */
  #planRead(block, words) {
    const { gl } = this;
    const { lanes, width, isPicture } = block.format;
    const rows = Math.ceil(words.length / (lanes * width));
    this.attach([block]);
    const own = isPicture ? gl.RGBA : gl[texelsOf(block.format)[1]];
    const offersOwn = isPicture || own === gl.getParameter(gl.IMPLEMENTATION_COLOR_READ_FORMAT);
    const [format, stride] = offersOwn ? [own, lanes] : [gl.RGBA_INTEGER, 4];
    const type = isPicture ? gl.UNSIGNED_BYTE : gl.UNSIGNED_INT;
    const area = /** @type {const} */ ([0, 0, width, rows, format, type]);
    return {
      length: stride * width * rows,
      /** @param {Uint32Array | null} pixels null for the bound buffer */
      read: (pixels) =>
        pixels
          ? gl.readPixels(...area, isPicture ? bytesOf(pixels) : pixels)
          : gl.readPixels(...area, 0),
      /** @param {Uint32Array} pixels */
      unpack(pixels) {
        if (stride === lanes)
          return pixels === words || words.set(pixels.subarray(0, words.length));
        for (let i = 0; i < words.length; i++) {
          words[i] = pixels[4 * Math.floor(i / lanes) + (i % lanes)];
        }
      },
    };
  }

  /** Settles when the work so far is done, or the context is lost. */
  async idle() {
    const { gl } = this;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    while (fence && gl.clientWaitSync(fence, 0, 0) === gl.TIMEOUT_EXPIRED) {
      await new Promise((resolve) => setTimeout(resolve));
    }
    gl.deleteSync(fence);
  }

  /** Blocks until the latest draw is done. Browsers' own `finish` does not, but a read must. */
  finish() {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.framebuffer);
    if (!this.#isComplete()) return;
    if (this.#drawsPicture) gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    else gl.readPixels(0, 0, 1, 1, gl.RGBA_INTEGER, gl.UNSIGNED_INT, new Uint32Array(4));
  }

  /**
   * A tiled GPU has only so many bits for a pixel, such as 512 on an iPhone, and no query tells.
   * @param {number} count of attachments
   * @param {number} words in a pixel of all of them
   */
  canAttach(count, words) {
    return count <= this.maxOutputs && words <= (this.#pixelWords ??= this.#measurePixel());
  }

  #measurePixel() {
    const format = this.formatFor(16, 4);
    const blocks = Array.from({ length: this.maxOutputs }, () => ({
      handle: this.create(format),
      format,
    }));
    let count = blocks.length;
    for (; count > 1; count--) {
      this.#setAttachments(blocks.slice(0, count));
      if (this.#isComplete()) break;
    }
    for (const block of blocks) this.destroy(block);
    return 4 * count;
  }

  #isComplete() {
    return this.gl.checkFramebufferStatus(this.gl.FRAMEBUFFER) === this.gl.FRAMEBUFFER_COMPLETE;
  }

  /** @param {Block[]} blocks of one size, to draw to. The first can be read */
  attach(blocks) {
    this.#setAttachments(blocks);
    // Any one of these formats must work. A draw to an incomplete framebuffer does nothing.
    if (blocks.length === 1 || this.#isComplete()) return;
    this.checkAlive();
    throw createError(
      'ERR_UNSUPPORTED',
      `WebGL2 cannot draw to ${blocks.length} such outputs here.`,
    );
  }

  /** @param {Pick<Block, 'handle' | 'format'>[]} blocks */
  #setAttachments(blocks) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.framebuffer);
    for (let i = 0; i < this.maxOutputs; i++) {
      const texture = blocks[i]?.handle ?? null;
      gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0 + i, gl.TEXTURE_2D, texture, 0);
    }
    gl.drawBuffers(blocks.map((_, i) => gl.COLOR_ATTACHMENT0 + i));
    const { width, rows, isPicture = false } = blocks[0].format;
    gl.viewport(0, 0, width, rows);
    this.#drawsPicture = isPicture;
  }

  /** @param {Pick<Block, 'handle'>[]} blocks for texture units 0, 1 and so on */
  bind(blocks) {
    const { gl } = this;
    blocks.forEach(({ handle }, unit) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, handle);
    });
  }

  /** @param {string} fragmentSource */
  link(fragmentSource) {
    const { gl } = this;
    const program = gl.createProgram();
    const sources = { [gl.VERTEX_SHADER]: COVER, [gl.FRAGMENT_SHADER]: fragmentSource };
    const shaders = Object.entries(sources).flatMap(([type, source]) => {
      const shader = gl.createShader(Number(type));
      if (!shader) return [];
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      return [shader];
    });
    this.checkAlive();
    gl.linkProgram(program);
    const isLinked = gl.getProgramParameter(program, gl.LINK_STATUS);
    const logs = isLinked ? [] : shaders.map((shader) => gl.getShaderInfoLog(shader));
    for (const shader of shaders) gl.deleteShader(shader);
    if (isLinked) return program;
    this.checkAlive();
    const [why] = (logs.join('') || String(gl.getProgramInfoLog(program))).trim().split('\n');
    throw createError('ERR_UNSUPPORTED', `WebGL2 could not compile the kernel: ${why}`);
  }

  /** @param {string} fragmentSource one of the engine's own few */
  useUtility(fragmentSource) {
    const program = this.#utilities.get(fragmentSource) ?? this.link(fragmentSource);
    this.#utilities.set(fragmentSource, program);
    this.gl.useProgram(program);
    return program;
  }
}
