// Images, video and canvases in; the frames of graphical kernels out.

import { createError } from '../../core/errors.js';
import { GlDevice, PREAMBLE, textureFormat } from '../webgl/device.js';
import { WebBuffer } from './buffer.js';
import { Contents, copyWords } from './contents.js';
import { createHiddenCanvas, openGl } from './drivers.js';

/** @typedef {import('../../core/platform.js').Platform} Platform */

/** WebGL2 can take these with the bottom row first. */
const ELEMENT_CLASSES = [
  'HTMLVideoElement',
  'HTMLCanvasElement',
  'OffscreenCanvas',
  'HTMLImageElement',
];
const PICTURE_CLASSES = [...ELEMENT_CLASSES, 'ImageBitmap'];

const SHOW_FRAME = `${PREAMBLE}
uniform sampler2D frame;
out vec4 color;
void main() { color = texelFetch(frame, ivec2(gl_FragCoord.xy), 0); }`;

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

/**
 * WebGL2 takes a vector image at the size that it is shown, and ignores a `srcset`'s density.
 * @param {HTMLImageElement} image
 */
const isAtNaturalSize = ({ src, srcset, currentSrc, width, height, naturalWidth, naturalHeight }) =>
  !srcset && currentSrc === src && width === naturalWidth && height === naturalHeight;

/**
 * @param {import('./context.js').WebContext} context
 * @param {ReturnType<typeof measure>} picture
 */
function takeOnGl(context, { source, width, height }) {
  const device = openGl();
  const { gl } = device;
  const [memory, format] = [context.memoryOn(device), device.pictureFormat(width, height)];
  if (!format || memory.live + format.bytes > memory.limit) return null;
  const contents = new Contents(context, format.bytes);
  device.bind([contents.produce(memory, format)]);
  gl.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, true);
  try {
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, gl.RGBA, gl.UNSIGNED_BYTE, source);
  } catch (error) {
    contents.release();
    throw error;
  } finally {
    gl.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, false);
  }
  return new WebBuffer(context, { contents }, contents.byteLength);
}

/** @type {NonNullable<Platform['capturer']>} */
export function capturer(getContext) {
  /** @type {WebBuffer | null} */
  let data = null;
  return (value) => {
    const context = /** @type {import('./context.js').WebContext | null} */ (getContext());
    const wantsGl = context && (context.isOnGl || context.device?.backend === 'webgl2');
    if (!wantsGl || !ELEMENT_CLASSES.includes(classOf(value))) return null;
    const picture = measure(value);
    if ('naturalWidth' in value && !isAtNaturalSize(picture.source)) return null;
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
  const isShowable = block?.format.isPicture && block.format.width === width;
  if (!target?.drawImage || !(device instanceof GlDevice) || !isShowable) return false;
  const { gl } = device;
  if (gl.canvas.width !== width) gl.canvas.width = width;
  if (gl.canvas.height !== height) gl.canvas.height = height;
  if (gl.drawingBufferWidth < width || gl.drawingBufferHeight < height) return false;
  device.attach([block]);
  gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, null);
  gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, gl.COLOR_BUFFER_BIT, gl.NEAREST);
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
    const format = textureFormat(width, height, 1, true);
    const block = { format, handle: device.create(format) };
    device.upload(block, copyWords(pixels));
    paint(device, block, width, height);
    device.destroy(block);
  });
  return drawing ?? true;
}

/**
 * A context that the program has made may be multisampled, and so refuse a blit.
 * @param {GlDevice} device
 * @param {{ handle: object }} block
 * @param {number} width
 * @param {number} height
 */
function paint(device, block, width, height) {
  const { gl } = device;
  device.useUtility(SHOW_FRAME);
  device.bind([block]);
  gl.bindFramebuffer(gl.FRAMEBUFFER, null);
  gl.viewport(0, 0, width, height);
  gl.drawArrays(gl.TRIANGLES, 0, 3);
}
