// Images, video and canvases in; the frames of graphical kernels out.

import { createError } from '../../core/errors.js';
import { GlDevice } from '../webgl/device.js';
import { PREAMBLE } from '../webgl/glsl.js';
import { WebBuffer } from './buffer.js';
import { copyWords } from './contents.js';
import { createHiddenCanvas } from './drivers.js';

/** @typedef {import('../../core/platform.js').Platform} Platform */

const PICTURE_CLASSES = [
  'HTMLImageElement',
  'HTMLVideoElement',
  'HTMLCanvasElement',
  'OffscreenCanvas',
  'ImageBitmap',
];

/** A frame has a word of RGBA bytes for each pixel, the bottom row first. */
const SHOW_FRAME = `${PREAMBLE}
uniform usampler2D frame;
uniform int width;
out vec4 color;
void main() {
  int at = int(gl_FragCoord.y) * width + int(gl_FragCoord.x);
  int row = textureSize(frame, 0).x;
  uint pixel = texelFetch(frame, ivec2(at % row, at / row), 0).x;
  color = vec4((uvec4(pixel) >> uvec4(0, 8, 16, 24)) & 255u) / 255.0;
}`;

/** @type {CanvasRenderingContext2D | undefined} */
let scratch;

/** @type {WeakMap<WebGL2RenderingContext, GlDevice>} over the contexts of users' own canvases */
const painters = new WeakMap();

/** @type {NonNullable<Platform['readPicture']>} */
export function readPicture(value) {
  // Unlike instanceof, this knows the elements of other frames.
  if (!PICTURE_CLASSES.includes(Reflect.get(value, Symbol.toStringTag))) return null;
  const source = /** @type {HTMLImageElement & Partial<HTMLVideoElement>} */ (value);
  const width = source.videoWidth ?? source.naturalWidth ?? source.width;
  const height = source.videoHeight ?? source.naturalHeight ?? source.height;
  if (width * height === 0 || source.complete === false || Number(source.readyState) < 2) {
    const advice = 'Await image.decode(), or a video\'s "loadeddata" event';
    throw createError('ERR_ARGUMENT', `A picture given to a kernel has no pixels yet. ${advice}.`);
  }
  scratch ??= /** @type {CanvasRenderingContext2D} */ (
    createHiddenCanvas().getContext('2d', { willReadFrequently: true })
  );
  Object.assign(scratch.canvas, { width, height });
  try {
    scratch.drawImage(source, 0, 0, width, height);
    return scratch.getImageData(0, 0, width, height);
  } catch (cause) {
    // A canvas that has held another origin's pixels can never be read again.
    scratch = undefined;
    const { name, message } = /** @type {Error} */ (cause);
    const why = name === 'SecurityError' ? 'It needs CORS and its crossOrigin attribute.' : message;
    throw createError('ERR_ARGUMENT', `A picture given to a kernel cannot be read. ${why}`, {
      cause,
    });
  }
}

/** @type {NonNullable<Platform['createCanvas']>} */
export function createCanvas() {
  return globalThis.document?.createElement('canvas') ?? new OffscreenCanvas(1, 1);
}

/**
 * Frames reach a canvas through its 2D context, which can take them from every backend.
 * @type {NonNullable<Platform['draw']>}
 */
export function draw(canvas, frame) {
  const { data, width, height } = frame;
  const target = /** @type {CanvasRenderingContext2D | null} */ (canvas.getContext?.('2d'));
  if (target === null) return drawWithOwnContext(canvas, frame);
  const block = data instanceof WebBuffer ? data.contents.block('webgl2') : undefined;
  const device = block?.memory.device;
  if (!target?.drawImage || !(device instanceof GlDevice) || block?.format.lanes !== 1)
    return false;
  const { gl } = device;
  if (gl.canvas.width !== width) gl.canvas.width = width;
  if (gl.canvas.height !== height) gl.canvas.height = height;
  if (gl.drawingBufferWidth < width || gl.drawingBufferHeight < height) return false;
  paint(device, block, width, height);
  target.clearRect(0, 0, width, height);
  target.drawImage(gl.canvas, 0, 0);
  return true;
}

/**
 * Programs written for gpu.js often ask their canvas for a WebGL2 context themselves.
 * @type {NonNullable<Platform['draw']>}
 */
function drawWithOwnContext(canvas, { width, height, withPixels }) {
  const gl = /** @type {WebGL2RenderingContext | null} */ (canvas.getContext?.('webgl2'));
  if (!gl) {
    const message = 'A graphical kernel needs a canvas with a 2D context, a WebGL2 one or none.';
    throw createError('ERR_SETTING', message);
  }
  if (gl.isContextLost()) {
    painters.delete(gl);
    return true;
  }
  const device = painters.get(gl) ?? new GlDevice(gl);
  painters.set(gl, device);
  const drawing = withPixels((pixels) => {
    const format = device.formatFor(pixels.byteLength);
    const block = { format, handle: device.create(format) };
    device.upload(block, copyWords(pixels));
    paint(device, block, width, height);
    device.destroy(block);
  });
  return drawing ?? true;
}

/**
 * @param {GlDevice} device
 * @param {{ handle: object }} block
 * @param {number} width
 * @param {number} height
 */
function paint(device, block, width, height) {
  const { gl } = device;
  const program = device.useUtility(SHOW_FRAME);
  device.bind([block]);
  gl.uniform1i(gl.getUniformLocation(program, 'width'), width);
  gl.bindFramebuffer(gl.FRAMEBUFFER, null);
  gl.viewport(0, 0, width, height);
  gl.drawArrays(gl.TRIANGLES, 0, 3);
}
