// Pictures in and out: images as arguments, and the frames of graphical kernels.

import { allocate, elementOf } from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { platform } from '../../core/platform.js';
import { shapeOf } from '../../core/shape.js';
import { withCopy } from '../texture.js';

/** @typedef {import('../../core/platform.js').Canvas} Canvas */
/** @typedef {import('../../core/platform.js').Picture} Picture */
/** @typedef {import('../texture.js').Texture} Texture */

/**
 * Whether a value may be an image, a video, a canvas or an `ImageData`.
 * @param {unknown} value
 * @returns {value is object}
 */
export function isPicture(value) {
  return typeof value === 'object' && value !== null && 'width' in value && 'height' in value;
}

/**
 * Whether a value is a picture in memory, as `ImageData` is, rather than an object with a size.
 * @param {unknown} value
 * @returns {value is Picture}
 */
export function hasPixels(value) {
  if (!isPicture(value)) return false;
  const { data, width, height } = /** @type {Picture} */ (value);
  return (
    elementOf(data)?.startsWith('uint8') === true &&
    [width, height].every((extent) => Number.isInteger(extent) && extent >= 0) &&
    data.length === width * height * 4
  );
}

/**
 * @param {unknown} value
 * @returns {Picture | null}
 */
function readPicture(value) {
  if (hasPixels(value)) return { data: value.data, width: value.width, height: value.height };
  return (isPicture(value) && platform.readPicture?.(value)) || null;
}

/**
 * The pixels of a picture or an array of them, with the bottom row as y = 0.
 * @param {unknown} value
 * @param {string} label
 */
export function readPictures(value, label) {
  const pictures = Array.from(Array.isArray(value) ? value : [value], readPicture);
  if (!pictures[0]) return null;
  const { width, height } = pictures[0];
  const size = Array.isArray(value) ? [width, height, pictures.length] : [width, height];
  const shape = shapeOf('uint8', size, 4, true);
  const data = allocate(Uint8Array, shape.length);
  pictures.forEach((picture, z) => {
    if (picture?.width !== width || picture.height !== height) {
      throw createError(
        'ERR_ARGUMENT',
        `${label}: [${z}] is not a picture of ${width} x ${height}`,
      );
    }
    data.set(flipPixels(picture.data, width, height), z * picture.data.length);
  });
  return { shape, data };
}

/**
 * A copy with the rows in reverse. `kernel.toString` copies this source, so it uses nothing outside
 * itself.
 * @param {import('../../engines/engine.js').NumberArray} pixels
 * @param {number} width
 * @param {number} height
 */
export function flipPixels(pixels, width, height) {
  const stride = width * 4;
  const flipped = new Uint8ClampedArray(stride * height);
  for (let y = 0; y < height; y++) {
    flipped.set(pixels.subarray(y * stride, (y + 1) * stride), (height - 1 - y) * stride);
  }
  return flipped;
}

/**
 * @param {Texture} frame
 * @param {boolean} [bottomFirst]
 */
export function pixelsOf(frame, bottomFirst) {
  const [width, height] = frame.shape.size;
  return withCopy(frame, (flat) =>
    bottomFirst ? new Uint8ClampedArray(flat) : flipPixels(flat, width, height),
  );
}

/**
 * Makes a graphical kernel's canvas as large as its output.
 * @param {import('../settings.js').Settings} settings
 */
export function fitCanvas({ graphical, canvas, output }) {
  if (!graphical || !canvas || !Array.isArray(output) || output.length !== 2) return;
  // Assigning a size clears a canvas, even the size that it has.
  const [width, height] = output.map(Math.floor);
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
}

/**
 * Draws a frame, if the canvas can show it.
 * @param {Canvas} canvas
 * @param {Texture} frame
 */
export function draw(canvas, frame) {
  const [width, height] = frame.shape.size;
  const drawn = platform.draw?.(canvas, {
    width,
    height,
    data: frame.storage?.data,
    withPixels: (use) => withCopy(frame, use),
  });
  if (drawn) return drawn === true ? undefined : drawn;
  const context = /** @type {CanvasRenderingContext2D | undefined} */ (canvas.getContext?.('2d'));
  if (!context?.putImageData) return undefined;
  return withCopy(frame, (flat) => {
    const image = context.createImageData(width, height);
    image.data.set(flipPixels(flat, width, height));
    context.putImageData(image, 0, 0);
  });
}
