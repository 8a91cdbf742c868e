// The kernels that the page offers, as text to edit.

export const SAMPLES = {
  'Julia set': `function () {
  let x = 3.2 * this.thread.x / this.output.x - 1.6;
  let y = 3.2 * this.thread.y / this.output.y - 1.6;
  let turns = 0;
  for (; turns < 200 && x * x + y * y < 4; turns++) {
    const next = x * x - y * y - 0.8;
    y = 2 * x * y + 0.156;
    x = next;
  }
  const glow = Math.sqrt(turns / 200);
  this.color(glow * glow * 1.4, glow, 0.25 + 0.6 * Math.sin(3 * glow));
}`,
  Ripples: `function () {
  const x = this.thread.x / this.output.x - 0.5;
  const y = this.thread.y / this.output.y - 0.5;
  let height = 0;
  for (let i = 0; i < 7; i++) {
    const angle = 2 * Math.PI * i / 7;
    const dx = x - 0.3 * Math.cos(angle);
    const dy = y - 0.3 * Math.sin(angle);
    height += Math.sin(90 * Math.sqrt(dx * dx + dy * dy)) / 7;
  }
  this.color(0.2 + height, 0.5 + 0.7 * height, 0.7 + 0.4 * height);
}`,
  Gradient: `function () {
  this.color(this.thread.x / this.output.x, this.thread.y / this.output.y, 0.6);
}`,
};
