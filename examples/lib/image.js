// Reads and writes PNG and JPEG files. An image is { width, height, data }: RGBA bytes, top row first.
import fs from 'node:fs';
import path from 'node:path';

import exifr from 'exifr';
import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';

const PNG_SIGNATURE = Buffer.from('89504e470d0a1a0a', 'hex');
const PNG_END = Buffer.from('49454e44ae426082', 'hex');
const JPEG_SIGNATURE = Buffer.from('ffd8ff', 'hex');
const JPEG_END = Buffer.from('ffd9', 'hex');
const JPEG_MARKERS = { adobe: 0xee, scan: 0xda };
const JPEG_LIMITS = { maxResolutionInMP: 250, maxMemoryUsageInMB: 8192 };

const OTHER_FORMATS = {
  GIF: /^GIF8/,
  WebP: /^RIFF.{4}WEBP/s,
  'HEIC or AVIF': /^.{4}ftyp/s,
  TIFF: /^(II\*|MM.\*)/s,
  BMP: /^BM/,
};

function decodePng(bytes) {
  // Some editors append data of their own, which the decoder refuses.
  const end = bytes.indexOf(PNG_END);
  if (end < 0) throw new Error('it ends early');
  return PNG.sync.read(bytes.subarray(0, end + PNG_END.length));
}

/** Whether Adobe's segment says that the channels are stored as they are, and not as YCbCr. */
function isUntransformed(bytes) {
  let at = 2;
  while (at + 4 <= bytes.length && bytes[at] === 0xff && bytes[at + 1] !== JPEG_MARKERS.scan) {
    if (bytes[at + 1] === JPEG_MARKERS.adobe) return bytes[at + 15] === 0;
    at += 2 + bytes.readUInt16BE(at + 2);
  }
  return false;
}

function decodeJpeg(bytes) {
  // Some cameras leave out the end marker.
  return jpeg.decode(Buffer.concat([bytes, JPEG_END]), {
    ...JPEG_LIMITS,
    useTArray: true,
    colorTransform: isUntransformed(bytes) ? false : undefined,
  });
}

/** Goes by the content, since a file's name often lies. */
function decode(bytes, file) {
  const startsWith = (signature) => signature.equals(bytes.subarray(0, signature.length));
  try {
    if (startsWith(PNG_SIGNATURE)) return decodePng(bytes);
    if (startsWith(JPEG_SIGNATURE)) return decodeJpeg(bytes);
  } catch (error) {
    throw new Error(`${file} is damaged, or uses a feature that cannot be read: ${error.message}.`);
  }
  if (bytes.length === 0) throw new Error(`${file} is empty.`);
  const head = bytes.toString('latin1', 0, 16);
  const format = Object.keys(OTHER_FORMATS).find((name) => OTHER_FORMATS[name].test(head));
  const finding = format ? `is in ${format} format` : 'is not an image that can be read';
  throw new Error(`${file} ${finding}. Save it as PNG or JPEG.`);
}

/** Cameras store pixels as the sensor saw them, with an Exif tag, 1 to 8, for which way is up. */
function turnUpright({ width, height, data }, orientation) {
  const isTransposed = orientation >= 5;
  const mirrorsX = [2, 3, 7, 8].includes(orientation);
  const mirrorsY = [3, 4, 6, 7].includes(orientation);
  const upright = new Uint8Array(data.length);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const from = 4 * ((mirrorsY ? height - 1 - y : y) * width + (mirrorsX ? width - 1 - x : x));
      const to = 4 * (isTransposed ? x * height + y : y * width + x);
      for (let channel = 0; channel < 4; channel++) upright[to + channel] = data[from + channel];
    }
  }
  return isTransposed
    ? { width: height, height: width, data: upright }
    : { width, height, data: upright };
}

export async function readImage(file) {
  if (!fs.existsSync(file)) throw new Error(`There is no file ${file}.`);
  if (fs.statSync(file).isDirectory()) throw new Error(`${file} is a folder, not an image.`);
  const bytes = fs.readFileSync(file);
  const image = decode(bytes, file);
  // Damaged metadata is no reason to refuse the picture.
  const orientation = await exifr.orientation(bytes).catch(() => 1);
  return turnUpright(image, orientation >= 1 && orientation <= 8 ? orientation : 1);
}

/** JPEG has no transparency, so what is transparent is shown on white. */
function onWhite(data) {
  return data.map((value, i) => (i % 4 === 3 ? 255 : 255 - ((255 - value) * data[i | 3]) / 255));
}

const ENCODERS = {
  '.png': (image) => PNG.sync.write(image),
  '.jpg': (image) => jpeg.encode({ ...image, data: onWhite(image.data) }, 92).data,
};
ENCODERS['.jpeg'] = ENCODERS['.jpg'];

/** Gives a function that writes an image to `file`, so that a bad name fails before the work. */
export function imageWriter(file) {
  const encode = ENCODERS[path.extname(file).toLowerCase()];
  if (!encode) throw new Error(`${file} must end in .png, .jpg or .jpeg.`);
  if (!fs.existsSync(path.dirname(file)))
    throw new Error(`There is no folder ${path.dirname(file)}.`);
  return (image) => fs.writeFileSync(file, encode(image));
}
