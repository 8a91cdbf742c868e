const BAR_WIDTH = 24;

/** A bar on standard error. Where that is no terminal, each tenth of the way gets a line. */
export class Progress {
  #done = 0;
  #total;

  /** @param {number} total */
  constructor(total) {
    this.#total = total;
  }

  /** @param {string} label what the next step is */
  step(label) {
    const filled = Math.round((BAR_WIDTH * this.#done) / this.#total);
    const text = `${++this.#done}/${this.#total} ${label}`;
    if (!process.stderr.isTTY) {
      if ((this.#done - 1) % Math.ceil(this.#total / 10) === 0) process.stderr.write(`${text}\n`);
      return;
    }
    const line = `[${'#'.repeat(filled).padEnd(BAR_WIDTH, '.')}] ${text}`;
    this.clear();
    process.stderr.write(line.slice(0, (process.stderr.columns || 80) - 1));
  }

  clear() {
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  }
}
