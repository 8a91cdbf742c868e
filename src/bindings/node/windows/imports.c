// A DLL's imports name the file that they come from, but Node-API lives in node.exe, electron.exe,
// bun.exe or whatever the host has been called. So the addon fills its own import table.
#include <windows.h>

// scripts/prebuild.js writes the list.
#define SYMBOL(name) FARPROC __imp_##name;
#include "node_api_symbols.inc"
#undef SYMBOL

__attribute__((constructor)) static void find_imports(void) {
  HMODULE host = GetModuleHandleA(NULL);
  if (!GetProcAddress(host, "napi_get_version")) host = GetModuleHandleA("libnode.dll");
#define SYMBOL(name) __imp_##name = GetProcAddress(host, #name);
#include "node_api_symbols.inc"
}
