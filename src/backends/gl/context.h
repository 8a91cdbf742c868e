// A GL context with a thread of its own. A context is current on one thread at a time, and moving
// it is slow and would displace any that the application has made current. So it stays put, and
// calls from any thread are carried to it.
#ifndef BK_BACKENDS_GL_CONTEXT_H
#define BK_BACKENDS_GL_CONTEXT_H

#include "backends/gl/api.h"

typedef struct bk_gl_context bk_gl_context;

// `gl` must outlive the context. It shares buffers and programs with `sibling`, if given.
bk_gl_context *bk_gl_context_create(const bk_gl_api *gl, void *display,
                                    const bk_gl_context *sibling, bk_error *error);
void bk_gl_context_destroy(bk_gl_context *context);

// Runs `job` with the context current, and waits for it. Callers take turns.
void bk_gl_context_call(bk_gl_context *context, void (*job)(void *), void *argument);

#endif
