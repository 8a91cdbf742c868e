import { GPU } from '../../../dist/browser/index.js';

const results = {};
for (const mode of ['js', 'wasm', 'webgl2', 'webgpu']) {
  const gpu = new GPU({ mode });
  const paint = gpu.createKernel(
    function (image) {
      const [red, green, blue] = image[this.thread.y][this.thread.x];
      this.color(blue, green, red);
    },
    { output: [1, 1], graphical: true },
  );
  await paint(await createImageBitmap(new ImageData(Uint8ClampedArray.of(1, 2, 3, 255), 1)));
  const { data } = paint.canvas.getContext('2d').getImageData(0, 0, 1, 1);
  results[paint.lastRun.backend] = [...data];
}
postMessage(results);
