// The kernels. Pixels are RGBA, so channel c of pixel i is pixels[4 * i + c].

/** A bell curve over a square of 5 by 5. */
export function bellCurve(spread) {
  const dx = this.thread.x - 2;
  const dy = this.thread.y - 2;
  return Math.exp(-(dx * dx + dy * dy) / (2 * spread * spread));
}

/** A bilateral filter: a blur in which neighbours count for less the more their colour differs. */
export function smooth(pixels, weights, tolerance) {
  const width = this.output.x;
  const centre = 4 * (this.thread.y * width + this.thread.x);
  let red = 0;
  let green = 0;
  let blue = 0;
  let total = 0;
  for (let j = 0; j < 5; j++) {
    const y = Math.min(Math.max(this.thread.y + j - 2, 0), this.output.y - 1);
    for (let i = 0; i < 5; i++) {
      const x = Math.min(Math.max(this.thread.x + i - 2, 0), width - 1);
      const at = 4 * (y * width + x);
      const dr = pixels[at] - pixels[centre];
      const dg = pixels[at + 1] - pixels[centre + 1];
      const db = pixels[at + 2] - pixels[centre + 2];
      const likeness = Math.exp(-(dr * dr + dg * dg + db * db) / (2 * tolerance * tolerance));
      const weight = weights[5 * j + i] * likeness;
      red += weight * pixels[at];
      green += weight * pixels[at + 1];
      blue += weight * pixels[at + 2];
      total += weight;
    }
  }
  return [red / total, green / total, blue / total];
}

/** How steeply the brightness of an RGB image changes. */
export function findEdges(colours) {
  function brightness(image, i) {
    return 0.299 * image[3 * i] + 0.587 * image[3 * i + 1] + 0.114 * image[3 * i + 2];
  }
  const { x, y } = this.thread;
  const width = this.output.x;
  if (x === 0 || y === 0 || x === width - 1 || y === this.output.y - 1) return 0;
  const i = y * width + x;
  const across = brightness(colours, i + 1) - brightness(colours, i - 1);
  const down = brightness(colours, i + width) - brightness(colours, i - width);
  return Math.sqrt(across * across + down * down);
}

/** Lightens the colours and draws the edges over them in black. */
export function ink(pixels, colours, edges, threshold) {
  const i = this.thread.x;
  const paper = 255 / (1 + Math.exp((edges[i] - threshold) / 6));
  return [
    paper * Math.pow(colours[3 * i] / 255, 0.7),
    paper * Math.pow(colours[3 * i + 1] / 255, 0.7),
    paper * Math.pow(colours[3 * i + 2] / 255, 0.7),
    pixels[4 * i + 3],
  ];
}
