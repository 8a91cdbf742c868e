// `Math` by way of the driver's own functions, which are undefined just where JavaScript has NaN, an
// infinity or a signed zero. Written as helpers.js is.

export const DRIVER_MATH = `
fn size_of(x: f32) -> u32 { return bits(x) & 0x7fffffffu; }

fn unless_nan(x: f32, invalid: bool) -> f32 { return from_bits(select(bits(x), 0x7fc00000u, invalid)); }

// Below 2^-12 an odd function is its argument, and drivers lose all relative accuracy there.
fn unless_tiny(value: f32, x: f32) -> f32 { return select(value, x, size_of(x) < 0x39800000u); }

// Drivers promise nothing beyond one turn. 6.28125 times a whole number below 2^16 is exact.
fn within_turn(x: f32) -> f32 {
  let turns: f32 = round(x * 0.15915494);
  return clamp(opaque(x - turns * 6.28125) - turns * 0.0019353072, -4.0, 4.0);
}

fn driver_sin(x: f32) -> f32 {
  return unless_nan(unless_tiny(sin(within_turn(x)), x), size_of(x) >= 0x7f800000u);
}

fn driver_cos(x: f32) -> f32 {
  return unless_nan(select(cos(within_turn(x)), 1.0, size_of(x) < 0x39800000u), size_of(x) >= 0x7f800000u);
}

fn driver_tan(x: f32) -> f32 {
  return unless_nan(unless_tiny(tan(within_turn(x)), x), size_of(x) >= 0x7f800000u);
}

fn driver_asin(x: f32) -> f32 { return unless_nan(unless_tiny(asin(x), x), size_of(x) > 0x3f800000u); }

fn driver_acos(x: f32) -> f32 { return unless_nan(select(acos(x), 0.0, x == 1.0), size_of(x) > 0x3f800000u); }

fn driver_atan(x: f32) -> f32 { return unless_nan(unless_tiny(atan(clamp(x, -1e9, 1e9)), x), is_nan(x)); }

fn driver_atan2(y: f32, x: f32) -> f32 {
  let low: u32 = min(size_of(x), size_of(y));
  let high: u32 = max(size_of(x), size_of(y));
  var ratio: f32 = select(from_bits(low) / from_bits(high), 1.0, low == high);
  ratio = select(ratio, 0.0, either(low == 0u, both(high == 0x7f800000u, low != high)));
  var angle: f32 = unless_tiny(atan(ratio), ratio);
  angle = select(angle, 1.57079637 - angle, size_of(y) > size_of(x));
  angle = select(angle, 3.14159274 - angle, i32(bits(x)) < 0);
  return unless_nan(signed_as(angle, y), high > 0x7f800000u);
}

fn two_to(x: f32) -> f32 {
  let word: u32 = select(bits(exp2(clamp(x, -150.0, 128.0))), 0x7f800000u, x >= 128.0);
  return from_bits(select(select(word, 0u, x < -149.0), 0x3f800000u, size_of(x) == 0u));
}

fn driver_exp(x: f32) -> f32 { return unless_nan(two_to(x * 1.44269504), is_nan(x)); }

fn driver_log2(x: f32) -> f32 {
  var word: u32 = select(bits(log2(x)), 0u, x == 1.0);
  word = select(word, 0x7f800000u, bits(x) == 0x7f800000u);
  word = select(word, 0x7fc00000u, bits(x) > 0x7f800000u);
  return from_bits(select(word, 0xff800000u, size_of(x) < 0x800000u));
}

fn driver_log(x: f32) -> f32 { return opaque(driver_log2(x) * 0.69314718); }

fn driver_log10(x: f32) -> f32 { return opaque(driver_log2(x) * 0.30103); }

fn driver_pow(x: f32, y: f32) -> f32 {
  let is_whole: bool = trunc(y) == y;
  let is_odd: bool = both(is_whole, trunc(y * 0.5) != y * 0.5);
  let size: f32 = two_to(opaque(y * driver_log2(abs(x))));
  let has_no_root: bool = both(!is_whole, both(bits(x) > 0x80000000u, bits(x) < 0xff800000u));
  let has_no_limit: bool = both(size_of(x) == 0x3f800000u, size_of(y) == 0x7f800000u);
  let invalid: bool = either(either(is_nan(x), is_nan(y)), either(has_no_root, has_no_limit));
  return select(unless_nan(select(size, signed_as(size, x), is_odd), invalid), 1.0, size_of(y) == 0u);
}

fn driver_sqrt(x: f32) -> f32 {
  let root: f32 = select(sqrt(x), x, either(size_of(x) == 0u, bits(x) == 0x7f800000u));
  return unless_nan(root, both(bits(x) > 0x7f800000u, bits(x) != 0x80000000u));
}
`;
