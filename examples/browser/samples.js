// The functions that the page offers, as text to edit.

const TEXTS = {
  'Julia set': `// A kernel colours one pixel. With a parameter, it gets the time and moves.
function (time) {
  const real = -0.8 + 0.04 * Math.sin(0.7 * time);
  const imaginary = 0.156 + 0.03 * Math.sin(0.4 * time);
  let x = 3.2 * this.thread.x / this.output.x - 1.6;
  let y = 3.2 * this.thread.y / this.output.y - 1.6;
  let turns = 0;
  for (; turns < 200 && x * x + y * y < 4; turns++) {
    const next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  const glow = Math.sqrt(turns / 200);
  this.color(glow * glow * 1.4, glow, 0.25 + 0.6 * Math.sin(3 * glow));
}`,
  Ripples: `function (time) {
  const x = this.thread.x / this.output.x - 0.5;
  const y = this.thread.y / this.output.y - 0.5;
  let height = 0;
  for (let i = 0; i < 7; i++) {
    const angle = 2 * Math.PI * i / 7;
    const dx = x - 0.3 * Math.cos(angle);
    const dy = y - 0.3 * Math.sin(angle);
    height += Math.sin(90 * Math.sqrt(dx * dx + dy * dy) - 4 * time) / 7;
  }
  this.color(0.2 + height, 0.5 + 0.7 * height, 0.7 + 0.4 * height);
}`,
  'An ordinary function': `// No kernel: compile() makes these loops fast as they stand.
function plasma(pixels, size, time) {
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      const [u, v] = [12 * x / size - 6, 12 * y / size - 6];
      const wave = Math.sin(u + time) + Math.sin(v - 0.7 * time)
        + Math.sin(Math.sqrt(u * u + v * v) * 2 - time);
      const at = 4 * (y * size + x);
      pixels[at] = 128 + 127 * Math.sin(wave);
      pixels[at + 1] = 128 + 127 * Math.sin(wave + 2);
      pixels[at + 2] = 128 + 127 * Math.sin(wave + 4);
      pixels[at + 3] = 255;
    }
  }
}`,
  Gradient: `function () {
  this.color(this.thread.x / this.output.x, this.thread.y / this.output.y, 0.6);
}`,
};

export const SAMPLES = new Map(Object.entries(TEXTS));
