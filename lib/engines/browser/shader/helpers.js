// Operations that WGSL or GLSL ES 3.0 lacks, or leaves undefined or inexact. They are written in
// the part of WGSL that glsl.js can translate. Each comes after those that it calls.

import { DRIVER_MATH } from './math.js';

const SOURCE = `
// Only a detour through integers stops a compiler from treating floats as real numbers.
// It adds, because two exclusive ors in a row would cancel.
fn opaque(x: f32) -> f32 { return from_bits(bits(x) + launch[0].x); }

// A compiler that assumes there is no NaN cannot remove a test of the bits.
fn is_nan(x: f32) -> bool { return (bits(x) & 0x7fffffffu) > 0x7f800000u; }

fn signed_as(x: f32, model: f32) -> f32 { return from_bits(bits(x) | (bits(model) & 0x80000000u)); }

fn magnitude(x: u32) -> u32 { return select(x, 0u - x, i32(x) < 0); }

fn quot_u(a: u32, b: u32) -> u32 { return select(a / max(b, 1u), 0u, b == 0u); }

fn rem_u(a: u32, b: u32) -> u32 { return a % max(b, 1u); }

fn quot_s(a: u32, b: u32) -> u32 {
  let q: u32 = quot_u(magnitude(a), magnitude(b));
  return select(q, 0u - q, i32(a ^ b) < 0);
}

fn rem_s(a: u32, b: u32) -> u32 {
  let r: u32 = rem_u(magnitude(a), magnitude(b));
  return select(r, 0u - r, i32(a) < 0);
}

// Half a word converts exactly, so its exponent is the place of its top bit.
fn leading_zeros(x: u32) -> u32 {
  let shift: u32 = select(0u, 16u, x > 0xffffu);
  return 158u - shift - (bits(f32(x >> shift)) >> 23u);
}

fn mul_high(a: u32, b: u32) -> u32 {
  let low: u32 = (a & 0xffffu) * (b & 0xffffu);
  let across: u32 = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
  let back: u32 = (a & 0xffffu) * (b >> 16u) + (across & 0xffffu);
  return (a >> 16u) * (b >> 16u) + (across >> 16u) + (back >> 16u);
}

fn is_too_large(q: u32, left: u32, digit: u32, m: u32) -> bool {
  return both(left <= 0xffffu, q * (m & 0xffffu) > ((left << 16u) | digit));
}

// One step of long division in base 2^16 by an m whose top bit is set. The first guess at the
// quotient's digit is at most 2 too large.
fn bring_down(r: u32, digit: u32, m: u32) -> u32 {
  let top: u32 = m >> 16u;
  var q: u32 = min(r / top, 0xffffu);
  q -= u32(is_too_large(q, r - q * top, digit, m));
  q -= u32(is_too_large(q, r - q * top, digit, m));
  return ((r << 16u) | digit) - q * m;
}

fn mul_mod(a: u32, b: u32, modulus: u32) -> u32 {
  let m: u32 = max(modulus, 1u);
  let shift: u32 = leading_zeros(m);
  let high: u32 = ((mul_high(a, b) % m) << shift) | (((a * b) >> 1u) >> (31u - shift));
  let low: u32 = (a * b) << shift;
  return bring_down(bring_down(high, low >> 16u, m << shift), low & 0xffffu, m << shift) >> shift;
}

fn to_int(x: f32) -> u32 {
  return select(0x80000000u, u32(i32(x)), (bits(x) & 0x7fffffffu) < 0x4f000000u);
}

// Some drivers' own conversion rounds twice.
fn from_unsigned(x: u32) -> f32 { return opaque(f32(x >> 16u) * 65536.0 + f32(x & 0xffffu)); }

// The lesser of two floats is negative if either is, and the greater only if both are.
fn least(a: f32, b: f32) -> f32 {
  let word: u32 = bits(min(a, b)) | ((bits(a) | bits(b)) & 0x80000000u);
  return from_bits(select(word, 0x7fc00000u, either(is_nan(a), is_nan(b))));
}

fn greatest(a: f32, b: f32) -> f32 {
  let word: u32 = bits(max(a, b)) & ((bits(a) & bits(b)) | 0x7fffffffu);
  return from_bits(select(word, 0x7fc00000u, either(is_nan(a), is_nan(b))));
}

// A GPU's quotient is a few ulp off, and 0 for a huge divisor. So divide the significands: what an
// estimate leaves over is small, and the low 32 bits of the products give it exactly.
fn divide(a: f32, b: f32) -> f32 {
  let ea: u32 = (bits(a) >> 23u) & 255u;
  let eb: u32 = (bits(b) >> 23u) & 255u;
  let ma: u32 = (bits(a) & 0x7fffffu) | 0x800000u;
  let mb: u32 = (bits(b) & 0x7fffffu) | 0x800000u;
  let less: u32 = u32(ma < mb);
  let e: u32 = ea + 126u - eb - less;
  if (max(max(ea - 1u, eb - 1u), e) >= 254u) {
    let scale: f32 = select(1.0, from_bits(0x2f800000u), abs(b) > 1e30);
    return opaque(a * scale) / opaque(b * scale);
  }
  let top: u32 = ma << (23u + less);
  let unit: f32 = 1.0 / f32(mb);
  var q: u32 = u32(f32(ma << less) * unit * 8388608.0);
  q += u32(i32(floor(f32(i32(top - q * mb)) * unit)));
  q += u32(i32(2u * (top - q * mb)) > i32(mb));
  return from_bits(((bits(a) ^ bits(b)) & 0x80000000u) | ((e << 23u) + q));
}

// Likewise, with one step of Newton's method.
fn square_root(x: f32) -> f32 {
  let e: u32 = bits(x) >> 23u;
  let odd: u32 = 1u - (e & 1u);
  let m: u32 = ((bits(x) & 0x7fffffu) | 0x800000u) << odd;
  var q: u32 = u32(sqrt(f32(m) * 8388608.0));
  q += u32(i32(floor(f32(i32((m << 23u) - q * q)) / f32(2u * q))));
  q += u32(i32((m << 23u) - q * q) > i32(q));
  let root: f32 = select(from_bits((((e + 125u - odd) >> 1u) << 23u) + q), sqrt(x), e == 0u);
  let kept: f32 = select(root, x, either(x == 0.0, bits(x) == 0x7f800000u));
  return select(kept, from_bits(0x7fc00000u), either(x < 0.0, is_nan(x)));
}

// The built-in conversions may flush small halves, and round either way.
fn from_half(h: u32) -> f32 {
  let size: u32 = h & 0x7fffu;
  let normal: u32 = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
  let small: u32 = bits(f32(size) * from_bits(0x33800000u));
  return from_bits(select(normal, small, size < 0x400u) | ((h & 0x8000u) << 16u));
}

fn to_half(x: f32) -> u32 {
  let size: u32 = bits(x) & 0x7fffffffu;
  var h: u32 = min((size - 0x37fff001u + ((size >> 13u) & 1u)) >> 13u, 0x7c00u);
  if (size < 0x38800000u) { h = u32(round(from_bits(size) * 16777216.0)); }
  if (size > 0x7f800000u) { h = 0x7e00u; }
  return h | ((bits(x) >> 16u) & 0x8000u);
}

// A float64 is only ever loaded, stored or converted. It is held as its low and high words.
fn narrow(d: pair) -> f32 {
  let size: u32 = d.y & 0x7fffffffu;
  var word: u32 = ((size - 0x38000000u) << 3u) | (d.x >> 29u);
  word += ((d.x & 0x1fffffffu) + (word & 1u) + 0x0fffffffu) >> 29u;
  if (size < 0x38100000u) { word = 0u; }
  if (size >= 0x47f00000u) { word = 0x7f800000u; }
  if ((size | min(d.x, 1u)) > 0x7ff00000u) { word = 0x7fc00000u; }
  return from_bits(word | (d.y & 0x80000000u));
}

fn widen(x: f32) -> pair {
  let size: u32 = bits(x) & 0x7fffffffu;
  let negative: u32 = bits(x) & 0x80000000u;
  if (size < 0x800000u) { return pair(0u, negative); }
  let bias: u32 = select(0x38000000u, 0x70000000u, size >= 0x7f800000u);
  return pair(size << 29u, ((size >> 3u) + bias) | negative);
}

fn widen_whole(size: u32, negative: u32) -> pair {
  if (size == 0u) { return pair(0u, 0u); }
  let shift: u32 = leading_zeros(size);
  let digits: u32 = size << shift;
  return pair(digits << 21u, (((1053u - shift) << 20u) + (digits >> 11u)) | negative);
}
`;

/**
 * `code`, after the helpers that it needs.
 * @param {string} code
 */
export function withHelpers(code) {
  for (const paragraph of (SOURCE + DRIVER_MATH).trim().split('\n\n').reverse()) {
    const helper = paragraph.slice(paragraph.indexOf('fn '));
    if (code.includes(helper.slice(3, helper.indexOf('(') + 1))) code = `${helper}\n${code}`;
  }
  return code;
}
