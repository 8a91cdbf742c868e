/** Counts of tests, added up over runners. */
export class Tally {
  passed = 0;
  failed = 0;
  skipped = 0;

  add({ passed = 0, failed = 0, skipped = 0 }) {
    this.passed += passed;
    this.failed += failed;
    this.skipped += skipped;
  }

  /** Adds what a runner reported. One that crashed or ran nothing has failed, whatever it says. */
  addRun({ status, output }) {
    const run = new Tally();
    for (const match of output.matchAll(
      /^(?:\w+: )?(\d+) passed, (\d+) failed(?:, (\d+) skipped)?$/gm,
    )) {
      const [passed, failed, skipped] = match.slice(1).map((count = 0) => Number(count));
      run.add({ passed, failed, skipped });
    }
    for (const [summary] of output.matchAll(/^# \{ total: .*\}$/gm)) {
      const count = (name) => Number(summary.match(`${name}: (\\d+)`)?.[1] ?? 0);
      run.add({ passed: count('pass'), failed: count('fail'), skipped: count('skip') });
    }
    if (status !== 0 || run.passed + run.skipped === 0) run.failed ||= 1;
    this.add(run);
  }

  toString() {
    return `${this.passed} passed, ${this.failed} failed, ${this.skipped} skipped`;
  }
}
