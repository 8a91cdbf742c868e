// The core as two WebAssembly modules, for lib/engines/wasm. The compiler has a memory of its own,
// and is thrown away when it fails. The launcher works in the memory that holds kernels' data, and
// has an instance on each thread.
#ifndef BK_BINDINGS_WASM_BINDING_H
#define BK_BINDINGS_WASM_BINDING_H

#define EXPORT(name) __attribute__((export_name(name)))
#define IMPORT(name) __attribute__((import_module("env"), import_name(name)))

#endif
