// Makes lines and letters of what the two models give.

const [LEAST_CHANCE, LEAST_SIDE] = [0.3, 3];
/** The model marks the core of each line. Its border is this many times its area over its perimeter. */
const GROWTH = 1.6;

/** The upright box around each patch of likely text, in the image's pixels and from the top down. */
export function findLines({ data, dims: [, , height, width] }, image) {
  const isText = Uint8Array.from(data, (chance) => chance > LEAST_CHANCE);
  const boxes = [];
  for (let start = isText.indexOf(1); start >= 0; start = isText.indexOf(1, start)) {
    let [left, top, right, bottom] = [width, height, 0, 0];
    for (const stack = [start]; stack.length > 0;) {
      const at = stack.pop();
      if (!isText[at]) continue;
      isText[at] = 0;
      const [x, y] = [at % width, Math.floor(at / width)];
      [left, right] = [Math.min(left, x), Math.max(right, x + 1)];
      [top, bottom] = [Math.min(top, y), Math.max(bottom, y + 1)];
      stack.push(at - width, at + width, x > 0 ? at - 1 : at, x < width - 1 ? at + 1 : at);
    }
    const [across, down] = [right - left, bottom - top];
    if (Math.min(across, down) < LEAST_SIDE) continue;
    const border = (GROWTH * across * down) / (2 * (across + down));
    const [xScale, yScale] = [image.width / width, image.height / height];
    boxes.push({
      left: (left - border) * xScale,
      right: (right + border) * xScale,
      top: (top - border) * yScale,
      bottom: (bottom + border) * yScale,
    });
  }
  return boxes;
}

/** The likeliest letter at each step, once for each run of it. The first letter is the blank. */
export function toText({ data, dims: [, steps, count] }, letters) {
  const picks = Array.from({ length: steps }, (_, step) => {
    const chances = data.subarray(step * count, (step + 1) * count);
    return chances.indexOf(Math.max(...chances));
  });
  return picks.map((pick, step) => (pick === picks[step - 1] ? '' : letters[pick])).join('');
}
