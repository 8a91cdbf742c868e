// Prints a kernel in a shading language, and says how a launch must feed it.
#ifndef BK_COMPILER_GPU_PRINT_SHADER_H
#define BK_COMPILER_GPU_PRINT_SHADER_H

#include "compiler/gpu/kernel.h"
#include "compiler/passes/expand/expand.h"

typedef enum { BK_DIALECT_OPENCL, BK_DIALECT_GLSL, BK_DIALECT_WGSL, BK_DIALECT_WEBGL } bk_dialect;

// WGSL guarantees 8 KiB for all of a thread's private variables.
enum { BK_WGSL_LOCAL_WORDS = 2048 };

// What a browser knows of a bound buffer. WebGL needs it.
typedef struct {
  uint32_t cell_bytes;  // of an output in which each thread writes only its own cell; otherwise 0
  uint32_t lanes;       // words in a texel. 0 for an output that is left to another draw
  // It is a texture of RGBA bytes, of any width. As an output it has a texel for each thread.
  uint32_t is_picture;
} bk_view_format;

// `is_picture` has this value, rather than 2, if the view starts at a pixel's first byte.
enum { BK_WHOLE_PIXELS = 1 };

// Where GLSL's `precise` and `fma` come from.
typedef enum { BK_PRECISE_NONE, BK_PRECISE_CORE, BK_PRECISE_EXT, BK_PRECISE_OES } bk_precise;

typedef struct {
  bk_dialect dialect;
  bk_precise precise;
  bool has_f64;
  bool rounds_division;   // f32 quotients and roots are correctly rounded
  uint32_t max_bindings;  // at least 4
  uint32_t max_words;     // that can be passed by value
  uint32_t max_depth;     // of nested blocks
  // GLSL spills a local array of more elements to a buffer, and WGSL those beyond so many words.
  int32_t max_local;
  bool favours_speed;  // f32 quotients and roots may be a few ulp off, unless they are whole
  const bk_view_format *formats;  // for each bound buffer, or NULL
} bk_shader_target;

// A launch has a view of each bound buffer and, after those, one of its fault.
enum { BK_MAX_VIEWS = BK_MAX_BUFFERS + 1, BK_UNBOUND = UINT16_MAX };

// Every number that a dispatch needs travels in one array of 32-bit words.
enum {
  BK_WORD_ORIGIN = 0,  // the first group of this dispatch, along each axis
  BK_WORD_SIZE = 3,    // the launch's size along each axis
  BK_WORD_ZERO = 6,    // a 0 that the driver's compiler cannot see
  BK_WORD_VIEWS = 7,   // for each: its offset in elements (low, high) and its length
  BK_WORDS_PER_VIEW = 3,
  // WebGL has no groups and no large offsets. In place of the origin it takes the target's width
  // and the number of threads; and in place of a high word, a picture's width or log2 of any
  // other's.
  BK_WORD_WIDTH = 0,
  BK_WORD_CELLS = 1,
  // Then the parameters; an f64 takes two words, low first.
  BK_MAX_WORDS = BK_WORD_VIEWS + BK_WORDS_PER_VIEW * BK_MAX_VIEWS + 2 * BK_MAX_PARAMS + 4,
};

typedef struct {
  uint32_t view_count, binding_count;
  uint32_t word_count;             // a multiple of 4
  uint16_t binding[BK_MAX_VIEWS];  // BK_UNBOUND for a view that is never touched
  bool written[BK_MAX_VIEWS];
  bool added_to[BK_MAX_VIEWS];
  // With more views than bindings, the smallest are copied into one buffer at this binding.
  uint16_t pack_binding;
  uint32_t spill_bytes;    // for each thread of a dispatch, at the start of that buffer
  uint16_t words_binding;  // where the words are, when too many to pass by value
} bk_shader_layout;

// The entry point's name in OpenCL C. Its arguments are the bindings, then any words by value.
#define BK_SHADER_ENTRY "run"
// The uniform array of uvec4 that takes the words in GLSL. In WGSL it follows the other bindings.
#define BK_SHADER_WORDS "words"

// The printer takes only programs that have been expanded for these.
bk_abilities bk_shader_abilities(const bk_shader_target *target);

// With `watch_loops` the shader reports BK_FAULT_DRIVER_LOOP_LIMIT if the driver cuts a loop short.
// Gives source to release with bk_free, or NULL.
char *bk_shader_print(const bk_gpu_kernel *kernel, const bk_facts *facts,
                      const bk_shader_target *target, bool watch_loops, bk_shader_layout *layout,
                      bk_error *error);

// Whether GLSL stores to this buffer by retrying in a loop.
static inline bool bk_shader_retries_stores(const bk_buffer_decl *buffer) {
  return buffer->space == BK_SPACE_UPDATE && bk_element_size(buffer->element) < 4;
}

#endif
