/** The WebAssembly module in base64. The Makefile writes it to dist/wasm.js. */
declare const base64: string;
export default base64;
