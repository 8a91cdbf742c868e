// Finds a pendulum's length and friction from how it swings, by differentiating its simulation.
import { GPU } from 'breakeven';
import { Plan, adam, sum, valueAndGrad } from 'breakeven/ops';

const SWINGS = 256;
const TRUTH = Float64Array.of(1.4, 0.3);

const gpu = new GPU({ precision: 'double' });

/** Each thread lets go from another angle, and gives the angle up to a second later. */
const swing = gpu.createKernel(
  function ([length, friction]) {
    let [angle, speed] = [0.2 + (this.thread.x % 16) / 8, 0];
    for (let step = 0; step < 6 * (1 + (this.thread.x >> 4)); step++) {
      speed -= 0.01 * ((9.81 / length) * Math.sin(angle) + friction * speed);
      angle += 0.01 * speed;
    }
    return angle;
  },
  { output: [SWINGS] },
);
const squaredErrors = gpu.createKernel(
  function (angles, observed) {
    return (angles[this.thread.x] - observed[this.thread.x]) ** 2;
  },
  { output: [SWINGS] },
);
const observed = swing(TRUTH);

let guess;
const improve = new Plan(gpu, (plan) => {
  guess = plan.state(Float64Array.of(0.8, 1));
  const loss = (parameters) => sum(plan, squaredErrors(swing(parameters), observed));
  const { value, grads } = valueAndGrad(plan, loss, [guess]);
  adam(plan, guess, grads, { rate: 0.05 });
  return value;
});

const describe = ([length, friction]) =>
  `length ${length.toFixed(3)}, friction ${friction.toFixed(3)}`;
for (let step = 0; step <= 300; step++) {
  const [loss] = improve.run();
  if (step % 50 === 0)
    console.log(`step ${step}: loss ${loss.toExponential(1)}, ${describe(improve.read(guess))}`);
}
console.log(`the truth: ${describe(TRUTH)}`);
