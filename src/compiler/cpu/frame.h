// The memory through which generated code gets all it needs. A routine takes one pointer, to a
// bk_frame. Behind that come the buffers, parameters and pads, and then its spilled registers; its
// private and staged arrays lie before it. Each thread has a frame of its own.
#ifndef BK_COMPILER_CPU_FRAME_H
#define BK_COMPILER_CPU_FRAME_H

#include <stddef.h>
#include <stdint.h>

#include "compiler/ir/ir.h"

enum {
  BK_MAX_LANES = 16,
  BK_FRAME_ALIGNMENT = 64,
  // What `box` gives, plus the axis: the first thread id, the number of tiles, and the id that no
  // tile may reach.
  BK_BOX_START = 0,
  BK_BOX_TILES = 3,
  BK_BOX_END = 6,
};

// Integers are kept zero-extended, so that every field loads the same way.
typedef struct {
  uint64_t box[9];
  uint64_t size[3];
  bk_fault fault;
  uint64_t zero;  // what a scalar load outside its buffer reads
  uint64_t padding[2];
  int32_t lanes[BK_MAX_LANES];  // an encoder's scratch
} bk_frame;

// A vector load that is not wholly inside its buffer reads from the pad: a copy of two vectors'
// worth of elements from -lanes on, and of two from `vector_starts` on, with zeros where the buffer
// has none.
typedef struct {
  const void *data;
  uint64_t length;
  uint64_t vector_starts;  // how many indices a whole vector can be loaded from
} bk_frame_buffer;

typedef struct {
  uint32_t buffers, params;  // `buffers` reaches to the last that is bound or scratch
  int32_t lanes;  // of the widest vectors, which `vector_starts` and the pads are made for
  int32_t params_at, pads_at, pad_bytes, spills_at;
} bk_frame_layout;

static inline bk_frame_layout bk_lay_out_frame(const bk_ir *ir, int lanes) {
  bk_frame_layout layout = {.buffers = ir->buffer_count, .params = ir->param_count, .lanes = lanes};
  while (layout.buffers && ir->buffers[layout.buffers - 1].space >= BK_SPACE_LOCAL)
    layout.buffers--;
  layout.params_at = (int32_t)(sizeof(bk_frame) + layout.buffers * sizeof(bk_frame_buffer));
  int32_t params_end = layout.params_at + (int32_t)(layout.params * sizeof(uint64_t));
  layout.pads_at = (params_end + BK_FRAME_ALIGNMENT - 1) & -BK_FRAME_ALIGNMENT;
  layout.pad_bytes = 4 * lanes * (int32_t)sizeof(double);
  layout.spills_at = layout.pads_at + (int32_t)layout.buffers * layout.pad_bytes;
  return layout;
}

// Where a routine starts that follows so many bytes of code. That is never 0.
static inline uint32_t bk_next_routine(uint32_t end) {
  return (end / BK_FRAME_ALIGNMENT + 1) * BK_FRAME_ALIGNMENT;
}

#define BK_FRAME_FIELD(field, index) ((int32_t)(offsetof(bk_frame, field) + 8 * (size_t)(index)))
#define BK_BUFFER_FIELD(buffer, field)                                       \
  ((int32_t)(sizeof(bk_frame) + (size_t)(buffer) * sizeof(bk_frame_buffer) + \
             offsetof(bk_frame_buffer, field)))

#endif
