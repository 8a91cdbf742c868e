import * as onnx from './onnx.cjs';

export * from './onnx.cjs';
export default onnx;
