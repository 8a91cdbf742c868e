const [WIDTH, PANEL_HEIGHT] = [720, 190];
const MARGIN = { left: 56, right: 16, top: 30, bottom: 26 };
const COLOURS = [
  '#0072b2',
  '#e69f00',
  '#009e73',
  '#cc79a7',
  '#56b4e9',
  '#d55e00',
  '#8c6d31',
  '#555',
];
const MOST_LINES = 16;

const escape = (text) =>
  text.replace(/[^\w .,:()-]/gu, (c) => (/\p{C}/u.test(c) ? '?' : `&#${c.codePointAt(0)};`));
const label = (x, y, text, anchor) =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${escape(text)}</text>`;

function panel({ title, values, dimensions }, dt) {
  const steps = values.length / dimensions;
  const reach = values.reduce((most, value) => Math.max(most, Math.abs(value) || 0), 0) || 1;
  const [width, height] = [
    WIDTH - MARGIN.left - MARGIN.right,
    PANEL_HEIGHT - MARGIN.top - MARGIN.bottom,
  ];
  const stride = Math.ceil(steps / (2 * width));
  const lines = Array.from({ length: Math.min(dimensions, MOST_LINES) }, (_, d) => {
    const points = [];
    for (let step = 0; step < steps; step += stride) {
      const y = ((1 - values[step * dimensions + d] / reach) * height) / 2;
      points.push(`${(((step + 1) / steps) * width).toFixed(1)},${y.toFixed(1)}`);
    }
    return `<polyline fill="none" stroke="${COLOURS[d % COLOURS.length]}" points="${points.join(' ')}"/>`;
  });
  return [
    label(0, -8, title, 'start'),
    `<rect width="${width}" height="${height}" fill="none" stroke="#bbb"/>`,
    ...[1, 0, -1].map((side) =>
      label(-6, ((1 - side) * height) / 2 + 4, (side * reach).toPrecision(2), 'end'),
    ),
    label(0, height + 16, '0', 'start'),
    label(width, height + 16, `${Number((steps * dt).toPrecision(6))} s`, 'end'),
    ...lines,
  ].join('\n');
}

/** An SVG with a panel for each probe, and a line for each of its first dimensions. */
export function plot(probes, dt) {
  const panels = probes.map(
    (probe, i) =>
      `<g transform="translate(${MARGIN.left} ${i * PANEL_HEIGHT + MARGIN.top})">${panel(probe, dt)}</g>`,
  );
  const size = `width="${WIDTH}" height="${PANEL_HEIGHT * probes.length}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">`,
    `<rect ${size} fill="white"/>`,
    ...panels,
    '</svg>\n',
  ].join('\n');
}
