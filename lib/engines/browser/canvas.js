// Images, video and canvases in; the frames of graphical kernels out.

import { createError } from '../../core/errors.js';
import { GlDevice, PREAMBLE } from '../webgl/device.js';
import { WebBuffer } from './buffer.js';
import { Contents, copyWords } from './contents.js';
import { createHiddenCanvas, openGl } from './drivers.js';

/** @typedef {import('../../core/platform.js').Platform} Platform */

/** Their pixels are on the GPU already, and change between calls. */
const MOVING_CLASSES = ['HTMLVideoElement', 'HTMLCanvasElement', 'OffscreenCanvas'];
const PICTURE_CLASSES = [...MOVING_CLASSES, 'HTMLImageElement', 'ImageBitmap'];

/** The reverse of SHOW_FRAME, from a texture whose top row is first. */
const TAKE_PICTURE = `${PREAMBLE}
uniform highp sampler2D picture;
uniform int rowShift;
out uvec4 word;
void main() {
  int at = (int(gl_FragCoord.y) << rowShift) + int(gl_FragCoord.x);
  ivec2 size = textureSize(picture, 0);
  ivec2 place = ivec2(at % size.x, max(size.y - 1 - at / size.x, 0));
  uvec4 bytes = uvec4(texelFetch(picture, place, 0) * 255.0 + 0.5) << uvec4(0, 8, 16, 24);
  word = uvec4(bytes.r | bytes.g | bytes.b | bytes.a);
}`;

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

/** Unlike instanceof, this knows the elements of other frames. @param {object} value */
const classOf = (value) => Reflect.get(value, Symbol.toStringTag);

/** @param {object} value of one of PICTURE_CLASSES */
function measure(value) {
  const source = /** @type {HTMLImageElement & Partial<HTMLVideoElement>} */ (value);
  const width = source.videoWidth ?? source.naturalWidth ?? source.width;
  const height = source.videoHeight ?? source.naturalHeight ?? source.height;
  if (width * height === 0 || source.complete === false || Number(source.readyState) < 2) {
    const advice = 'Await image.decode(), or a video\'s "loadeddata" event';
    throw createError('ERR_ARGUMENT', `A picture given to a kernel has no pixels yet. ${advice}.`);
  }
  return { source, width, height };
}

/** @type {WeakMap<GlDevice, WebGLTexture>} */
const stages = new WeakMap();

/**
 * @param {import('./context.js').WebContext} context
 * @param {ReturnType<typeof measure>} picture
 */
function takeOnGl(context, { source, width, height }) {
  const device = openGl();
  const { gl } = device;
  const [memory, format] = [context.memoryOn(device), device.formatFor(4 * width * height)];
  const fits = format.lanes === 1 && memory.live + format.bytes <= memory.limit;
  if (!fits || Math.max(width, height) > device.maxSide) return null;
  const handle = stages.get(device) ?? gl.createTexture();
  stages.set(device, handle);
  device.bind([{ handle }]);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, source);
  const program = device.useUtility(TAKE_PICTURE);
  const contents = new Contents(context, 4 * width * height);
  device.attach([contents.produce(memory, format)]);
  device.bind([{ handle }]);
  gl.uniform1i(gl.getUniformLocation(program, 'rowShift'), format.rowShift);
  gl.drawArrays(gl.TRIANGLES, 0, 3);
  return new WebBuffer(context, { contents }, contents.byteLength);
}

/** @type {NonNullable<Platform['capturer']>} */
export function capturer(getContext) {
  /** @type {WebBuffer | null} */
  let data = null;
  return (value) => {
    const context = /** @type {import('./context.js').WebContext | null} */ (getContext());
    const wantsGl = context && (context.isOnGl || context.device?.backend === 'webgl2');
    if (!wantsGl || !MOVING_CLASSES.includes(classOf(value))) return null;
    const picture = measure(value);
    data?.release();
    try {
      data = takeOnGl(context, picture);
    } catch {
      // `readPicture` takes over, and words the error if the picture is to blame.
      data = null;
    }
    return data && { size: [picture.width, picture.height], data };
  };
}

/** @type {NonNullable<Platform['readPicture']>} */
export function readPicture(value) {
  if (!PICTURE_CLASSES.includes(classOf(value))) return null;
  const { source, width, height } = measure(value);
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
