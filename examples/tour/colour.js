// An ordinary function, written with no library in mind.

const WHITE = { x: 0.95047, z: 1.08883 };

const linear = (byte) => (byte > 10 ? ((byte / 255 + 0.055) / 1.055) ** 2.4 : byte / 3294.6);
const perceived = (share) => (share > 0.008856 ? Math.cbrt(share) : 7.787 * share + 16 / 116);

/** The mean lightness and chroma of an sRGB picture, in CIELAB. */
export function measureColour({ data, width, height }) {
  let lightness = 0;
  let chroma = 0;
  for (let i = 0; i < data.length; i += 4) {
    const r = linear(data[i]);
    const g = linear(data[i + 1]);
    const b = linear(data[i + 2]);
    const x = perceived((0.4124 * r + 0.3576 * g + 0.1805 * b) / WHITE.x);
    const y = perceived(0.2126 * r + 0.7152 * g + 0.0722 * b);
    const z = perceived((0.0193 * r + 0.1192 * g + 0.9505 * b) / WHITE.z);
    lightness += 116 * y - 16;
    chroma += Math.hypot(500 * (x - y), 200 * (y - z));
  }
  return { lightness: lightness / (width * height), chroma: chroma / (width * height) };
}
