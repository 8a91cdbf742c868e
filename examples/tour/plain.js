// The kernels of filters.js as plain loops. Each fills `out`, given the output's size.

export function bellCurve(out, [width, height], spread) {
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      out[y * width + x] = Math.exp(
        -((x - 2) * (x - 2) + (y - 2) * (y - 2)) / (2 * spread * spread),
      );
    }
  }
}

export function smooth(out, [width, height], pixels, weights, tolerance) {
  const falloff = -1 / (2 * tolerance * tolerance);
  for (let row = 0, cell = 0; row < height; row++) {
    for (let column = 0; column < width; column++, cell++) {
      const centreRed = pixels[4 * cell];
      const centreGreen = pixels[4 * cell + 1];
      const centreBlue = pixels[4 * cell + 2];
      let red = 0;
      let green = 0;
      let blue = 0;
      let total = 0;
      for (let j = 0; j < 5; j++) {
        const line = width * Math.min(Math.max(row + j - 2, 0), height - 1);
        for (let i = 0; i < 5; i++) {
          const at = 4 * (line + Math.min(Math.max(column + i - 2, 0), width - 1));
          const dr = pixels[at] - centreRed;
          const dg = pixels[at + 1] - centreGreen;
          const db = pixels[at + 2] - centreBlue;
          const weight = weights[5 * j + i] * Math.exp(falloff * (dr * dr + dg * dg + db * db));
          red += weight * pixels[at];
          green += weight * pixels[at + 1];
          blue += weight * pixels[at + 2];
          total += weight;
        }
      }
      out[3 * cell] = red / total;
      out[3 * cell + 1] = green / total;
      out[3 * cell + 2] = blue / total;
    }
  }
}

function brightness(image, i) {
  return 0.299 * image[3 * i] + 0.587 * image[3 * i + 1] + 0.114 * image[3 * i + 2];
}

export function findEdges(out, [width, height], colours) {
  out.fill(0);
  for (let y = 1; y < height - 1; y++) {
    for (let i = y * width + 1; i < (y + 1) * width - 1; i++) {
      const across = brightness(colours, i + 1) - brightness(colours, i - 1);
      const down = brightness(colours, i + width) - brightness(colours, i - width);
      out[i] = Math.sqrt(across * across + down * down);
    }
  }
}

export function ink(out, [count], pixels, colours, edges, threshold) {
  for (let i = 0; i < count; i++) {
    const paper = 255 / (1 + Math.exp((edges[i] - threshold) / 6));
    for (let c = 0; c < 3; c++) out[4 * i + c] = paper * Math.pow(colours[3 * i + c] / 255, 0.7);
    out[4 * i + 3] = pixels[4 * i + 3];
  }
}
