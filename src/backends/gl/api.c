#include "backends/gl/api.h"

#include <string.h>

typedef struct {
  void *egl, *gles;
  bk_entry (*get_address)(const char *name);
  const char *missing;
} loader;

// Before EGL 1.5, eglGetProcAddress need only know extensions; the rest is in libGLESv2.
static bk_entry find(loader *l, const char *name, bool required) {
  bk_entry entry = strncmp(name, "egl", 3) ? NULL : bk_library_find(l->egl, name);
  if (!entry) entry = l->get_address(name);
  if (!entry && required) {
    if (!l->gles)
      l->gles = bk_library_open((const char *[]){"libGLESv2.so.2", "libGLESv2.so", NULL}, NULL);
    if (l->gles) entry = bk_library_find(l->gles, name);
  }
  entry = bk_library_adopt(name, entry);
  if (!entry && required) l->missing = name;
  return entry;
}

bool bk_gl_load(bk_gl_api *api, bk_error *why) {
#ifdef __APPLE__
  (void)api;
  (void)find;
  return bk_fail(why, BK_ERROR_UNAVAILABLE,
                 "macOS has no EGL, and its OpenGL has no compute shaders");
#elif defined(_WIN32)
  (void)api;
  (void)find;
  return bk_fail(why, BK_ERROR_UNAVAILABLE,
                 "Windows has no EGL, so its GPUs are reached through OpenCL");
#else
  bk_error cause = {0};
  loader l = {.egl = bk_library_open((const char *[]){"libEGL.so.1", "libEGL.so", NULL}, &cause)};
  if (!l.egl) return bk_fail(why, BK_ERROR_UNAVAILABLE, "EGL is not installed (%s)", cause.message);
  l.get_address = (bk_entry(*)(const char *))bk_library_find(l.egl, "eglGetProcAddress");
  if (!l.get_address) return bk_fail(why, BK_ERROR_UNAVAILABLE, "libEGL lacks eglGetProcAddress");
  bool required = true;
#define LOAD(result, name, ...) api->name = (__typeof__(api->name))find(&l, #name, required);
  BK_EGL_ENTRIES(LOAD)
  BK_GL_ENTRIES(LOAD)
  required = false;
  BK_GL_EXTENSION_ENTRIES(LOAD)
#undef LOAD
  return !l.missing || bk_fail(why, BK_ERROR_UNAVAILABLE,
                               "the GL driver is older than OpenGL ES 3.1: it lacks %s", l.missing);
#endif
}

bool bk_gl_has_extension(const char *list, const char *name) {
  size_t length = strlen(name);
  for (const char *at = list ? strstr(list, name) : NULL; at; at = strstr(at + length, name)) {
    if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return true;
  }
  return false;
}

bool bk_gl_check(const bk_gl_api *gl, const char *doing, bk_error *error) {
  enum { MAX_PENDING = 8 };  // a lost context reports itself for ever
  uint32_t code = gl->glGetError();
  if (!code) return true;
  for (int pending = 0; pending < MAX_PENDING && gl->glGetError(); pending++) continue;
  if (code == GL_OUT_OF_MEMORY)
    return bk_fail(error, BK_ERROR_MEMORY, "GL ran out of memory %s", doing);
  if (code == GL_CONTEXT_LOST) {
    return bk_fail(error, BK_ERROR_DEVICE, "the GPU was reset, and GL lost its context %s", doing);
  }
  return bk_fail(error, BK_ERROR_DEVICE, "GL failed with error 0x%04x %s", code, doing);
}
