// Runs a WASI program under Node: node run_wasm.cjs PROGRAM FOLDER. It may read that one folder.
const { readFileSync } = require("node:fs");
const { WASI } = require("node:wasi");

const [program, folder] = process.argv.slice(2);
const wasi = new WASI({
  version: "preview1",
  args: [program, "/folder"],
  preopens: { "/folder": folder },
  returnOnExit: true,
});
const code = new WebAssembly.Module(readFileSync(program));
const instance = new WebAssembly.Instance(code, { wasi_snapshot_preview1: wasi.wasiImport });
process.exitCode = wasi.start(instance);
