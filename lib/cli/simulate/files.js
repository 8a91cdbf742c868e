// Reads a model's file, and writes its probes for NumPy and for spreadsheets.
import fs from 'node:fs';

import { createError } from '../../core/errors.js';
import { product } from '../../core/shape.js';

/** @typedef {import('./plot.js').Trace} Trace */

const LONGEST_STEM = 60;
const CHUNK_CHARACTERS = 1 << 16;

/** @param {string} text from a file, which must not break a line or steer a terminal */
export const printable = (text) => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ');

/**
 * Windows programs write UTF-16, or put a mark before UTF-8.
 * @param {string | URL} file
 */
export function readModelFile(file) {
  const bytes = fs.readFileSync(file);
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return JSON.parse(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch (error) {
    throw createError('ERR_FORMAT', `${file} is not JSON: ${printable(Object(error).message)}`);
  }
}

/**
 * For each label, a part of a file's name that is safe, and distinct where case does not count.
 * @param {string[]} labels
 */
export function stemsOf(labels) {
  const taken = new Set();
  return labels.map((label) => {
    const safe = label.normalize().replace(/[^\p{L}\p{N}-]+/gu, '_');
    const base = Array.from(safe).slice(0, LONGEST_STEM).join('');
    let stem = base;
    for (let count = 2; taken.has(stem.toUpperCase()); count++) stem = `${base}_${count}`;
    taken.add(stem.toUpperCase());
    return stem;
  });
}

/**
 * An apostrophe keeps a spreadsheet from taking text for a formula, also where it splits at ";".
 * @param {string} text
 */
function textCell(text) {
  const inert = printable(text).replace(/(^|;)(?=[\s"]*[=+\-@])/g, "$1'");
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/**
 * With no more digits than it takes to get the same float32 back.
 * @param {number} value
 */
function floatCell(value) {
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}

/**
 * @param {string} file
 * @param {Trace} trace
 */
export function writeCsv(file, { label, shape, times, values }) {
  const width = product(shape);
  const columns = Array.from({ length: width }, (_, i) => {
    const indices = shape.map(
      (extent, axis) => Math.floor(i / product(shape.slice(axis + 1))) % extent,
    );
    return textCell(`${label}[${indices.join('][')}]`);
  });
  const descriptor = fs.openSync(file, 'w');
  try {
    let text = `time,${columns.join()}\n`;
    times.forEach((time, row) => {
      const cells = Array.from(values.subarray(row * width, (row + 1) * width), floatCell);
      text += `${Number(time.toPrecision(12))},${cells.join()}\n`;
      if (text.length < CHUNK_CHARACTERS) return;
      fs.writeFileSync(descriptor, text);
      text = '';
    });
    fs.writeFileSync(descriptor, text);
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * In version 1.0 of NumPy's format.
 * @param {string} file
 * @param {Float32Array | Float64Array} values
 * @param {number[]} shape
 */
export function writeNpy(file, values, shape) {
  const type = `<f${values.BYTES_PER_ELEMENT}`;
  const header = `{'descr': '${type}', 'fortran_order': False, 'shape': (${shape.join(', ')},), }`;
  const lead = Buffer.from('\x93NUMPY\x01\x00\x00\x00', 'latin1');
  // The data starts at a multiple of 64 bytes.
  const length = Math.ceil((lead.length + header.length + 1) / 64) * 64 - lead.length;
  lead.writeUInt16LE(length, lead.length - 2);
  fs.writeFileSync(file, Buffer.concat([lead, Buffer.from(`${header.padEnd(length - 1)}\n`)]));
  fs.appendFileSync(file, new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
}
