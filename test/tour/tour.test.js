import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';
import t from 'tap';

import { imageWriter, readImage } from '../../examples/lib/image.js';

const TOUR = fileURLToPath(new URL('../../examples/tour/index.js', import.meta.url));

function tour(cwd, ...args) {
  const env = { ...process.env, NODE_OPTIONS: '' };
  return spawnSync(process.execPath, [TOUR, ...args], { cwd, env, encoding: 'utf8' });
}

function paint(width, height, colourAt) {
  const pixels = Array.from({ length: width * height }, (_, i) =>
    colourAt(i % width, Math.floor(i / width)),
  );
  return { width, height, data: Buffer.from(pixels.flat()) };
}

const pixel = ({ width, data }, x, y) => [...data.subarray(4 * (y * width + x)).subarray(0, 4)];
const grey = (level, alpha = 255) => [level, level, level, alpha];

function withSegment(bytes, hex) {
  const segment = Buffer.from(hex.replaceAll(' ', ''), 'hex');
  return Buffer.concat([bytes.subarray(0, 2), segment, bytes.subarray(2)]);
}

function withOrientation(bytes, orientation) {
  const exif = `457869660000 4d4d002a00000008 0001 0112 0003 00000001 000${orientation}0000 00000000`;
  return withSegment(bytes, `ffe1 0022 ${exif}`);
}

t.test('the bundled photograph', async (t) => {
  const folder = t.testdir();
  const { status, stdout, stderr } = tour(folder);
  t.equal(status, 0, { stderr });
  t.match(stdout, /^compile\(measureColour\) takes [^]*`for i`: parallel/m);
  t.match(stdout, /^smooth +[\d.]+ m?s +[\d.]+ [µm]?s +[\d.]+x +\w+$/m);
  t.match(await readImage(path.join(folder, 'coffee-ink.png')), { width: 600, height: 400 });
});

t.test('an edge is inked, and transparency is kept', async (t) => {
  const step = paint(21, 9, (x) => (x < 10 ? grey(60, 128) : grey(255)));
  const folder = t.testdir({ 'my step.PNG': PNG.sync.write(step) });
  t.equal(tour(folder, 'my step.PNG').status, 0);
  const drawing = await readImage(path.join(folder, 'my step-ink.png'));
  t.strictSame(
    [2, 10, 18].map((x) => pixel(drawing, x, 4)),
    [grey(92, 128), grey(0), grey(253)],
  );
});

t.test('all eight Exif orientations come out upright', async (t) => {
  const marked = jpeg.encode(
    paint(24, 16, (x, y) => grey(x < 8 && y < 8 ? 255 : 0)),
    100,
  ).data;
  // The size, and the corner where the stored top left belongs.
  const expected = [
    [24, 16, 0, 0],
    [24, 16, 23, 0],
    [24, 16, 23, 15],
    [24, 16, 0, 15],
    [16, 24, 0, 0],
    [16, 24, 15, 0],
    [16, 24, 15, 23],
    [16, 24, 0, 23],
  ];
  const file = path.join(t.testdir(), 'photo.jpg');
  for (const [i, [width, height, x, y]] of expected.entries()) {
    fs.writeFileSync(file, withOrientation(marked, i + 1));
    const image = await readImage(file);
    t.strictSame(
      [image.width, image.height, pixel(image, x, y)],
      [width, height, grey(255)],
      `${i + 1}`,
    );
  }
});

t.test('files as they are found', async (t) => {
  const image = paint(3, 2, (x, y) => grey(40 * x + y));
  const png = PNG.sync.write(image);
  const files = {
    'misnamed.jpg': png,
    'grey.png': PNG.sync.write(image, { colorType: 0 }),
    'trailer.png': Buffer.concat([png, Buffer.from('left by an editor')]),
  };
  const folder = t.testdir(files);
  for (const name of Object.keys(files)) {
    t.strictSame([...(await readImage(path.join(folder, name))).data], [...image.data], name);
  }
});

t.test('JPEGs with no end marker, or with RGB channels', async (t) => {
  const bytes = jpeg.encode(
    paint(8, 8, () => grey(200)),
    100,
  ).data;
  const folder = t.testdir({
    'open.jpg': bytes.subarray(0, -2),
    'rgb.jpg': withSegment(bytes, 'ffee 000e 41646f6265 0064 0000 0000 00'),
  });
  const middleOf = async (name) => pixel(await readImage(path.join(folder, name)), 4, 4);
  t.strictSame(await middleOf('open.jpg'), grey(200));
  t.strictSame(await middleOf('rgb.jpg'), [200, 128, 128, 255], 'the stored Y, Cb and Cr are RGB');
});

t.test('transparency is white in a JPEG', async (t) => {
  const file = path.join(t.testdir(), 'clear.JPEG');
  imageWriter(file)(paint(8, 8, () => grey(0, 0)));
  t.strictSame(pixel(await readImage(file), 4, 4), grey(255));
});

t.test('mistakes are named, and the photograph is never overwritten', async (t) => {
  const png = PNG.sync.write(paint(3, 2, () => grey(9)));
  const folder = t.testdir({
    'a.png': png,
    'cut.png': png.subarray(0, 40),
    'a.gif': 'GIF89a',
    'empty.png': '',
  });
  const mistakes = [
    [['absent.png'], /There is no file absent\.png/],
    [['cut.png'], /cut\.png is damaged/],
    [['a.gif'], /in GIF format\. Save it as PNG or JPEG/],
    [['empty.png'], /is empty/],
    [['.'], /is a folder/],
    [['a.png', '--out', 'b.tiff'], /must end in \.png/],
    [['a.png', '--out', './a.png'], /would overwrite/],
  ];
  for (const [args, stderr] of mistakes)
    t.match(tour(folder, ...args), { status: 1, stderr }, args.join(' '));
  t.strictSame(fs.readFileSync(path.join(folder, 'a.png')), png);
});
