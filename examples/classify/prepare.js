// Makes a photograph into what a network was trained on.

const RGB = [0, 1, 2];

/** A plane takes the colour at its place in `order`, less `mean`, over `spread`. */
export const SCALES = {
  caffe: { order: [2, 1, 0], mean: [104, 117, 123], spread: [1, 1, 1] },
  imagenet: { order: RGB, mean: [123.675, 116.28, 103.53], spread: [58.395, 57.12, 57.375] },
  unit: { order: RGB, mean: [0, 0, 0], spread: [255, 255, 255] },
};

/** The mean colour of a box of pixels, with what is transparent shown on white. */
function meanColour({ width, data }, [left, right], [top, bottom]) {
  const sums = [0, 0, 0];
  for (let y = top; y < bottom; y++) {
    for (let x = left; x < right; x++) {
      const at = 4 * (y * width + x);
      for (const i of RGB) sums[i] += 255 - ((255 - data[at + i]) * data[at + 3]) / 255;
    }
  }
  return sums.map((sum) => sum / ((right - left) * (bottom - top)));
}

/** The middle of an image, scaled to fill [channels, height, width]. One channel is grey. */
export function toPlanes(image, [channels, height, width], { order, mean, spread }) {
  const zoom = Math.min(image.width / width, image.height / height);
  /** The pixels, at least one, that fall in cell `i` of `count` along a side. */
  function span(i, count, side) {
    const start = Math.max((side - count * zoom) / 2, 0) + i * zoom;
    const first = Math.min(Math.floor(start), side - 1);
    return [first, Math.max(first + 1, Math.min(Math.floor(start + zoom), side))];
  }
  const planes = new Float32Array(channels * height * width);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const colour = meanColour(image, span(x, width, image.width), span(y, height, image.height));
      const grey = 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2];
      for (let plane = 0; plane < channels; plane++) {
        const value = channels === 1 ? grey : colour[order[plane]];
        planes[(plane * height + y) * width + x] = (value - mean[plane]) / spread[plane];
      }
    }
  }
  return planes;
}
