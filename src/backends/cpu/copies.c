#include "backends/cpu/copies.h"

#include <string.h>

enum {
  APART = 128,
  MAX_COPIES = 64,
  COPIES_PER_WORKER = 2,
  MAX_BYTES = 48 << 20,
  MIN_COPY_CYCLES = 8000,  // of work for each copy, and one more for each of its bytes
};

static size_t bytes_of(const bk_private_sums *sums, const bk_launch *launch, int which) {
  size_t length = (size_t)launch->views[sums->buffers[which]].length;
  return (length * bk_element_size(sums->elements[which]) + APART - 1) / APART * APART;
}

static void *original(const bk_device_view *view) { return (uint8_t *)view->host + view->offset; }

size_t bk_copy_bytes(const bk_private_sums *sums, const bk_launch *launch) {
  size_t bytes = 0;
  for (int i = 0; i < sums->count; i++) bytes += bytes_of(sums, launch, i);
  return bytes;
}

int bk_count_copies(const bk_private_sums *sums, const bk_launch *launch, double cycles,
                    int workers) {
  if (sums->is_serial || (workers == 1 && !sums->has_floats)) return 1;
  double bytes = (double)bk_copy_bytes(sums, launch);
  int most = sums->has_floats ? MAX_COPIES : COPIES_PER_WORKER * workers;
  int copies = 1;
  while (2 * copies <= most && 2 * copies * (MIN_COPY_CYCLES + bytes) <= cycles &&
         (2 * copies - 1) * bytes <= MAX_BYTES) {
    copies *= 2;
  }
  return copies;
}

// Floats start from -0, the one value that changes no other when it is added.
static void clear(void *data, bk_element element, int32_t length) {
  if (element == BK_ELEMENT_I32) memset(data, 0, (size_t)length * sizeof(int32_t));
  for (int32_t i = 0; element == BK_ELEMENT_F32 && i < length; i++) ((float *)data)[i] = -0.0F;
  for (int32_t i = 0; element == BK_ELEMENT_F64 && i < length; i++) ((double *)data)[i] = -0.0;
}

void bk_begin_copy(const bk_private_sums *sums, const bk_launch *launch, uint8_t *memory, int copy,
                   bk_frame *frame) {
  bk_frame_buffer *buffers = (bk_frame_buffer *)(frame + 1);
  if (copy) memory += (size_t)(copy - 1) * bk_copy_bytes(sums, launch);
  for (int i = 0; i < sums->count; memory += copy ? bytes_of(sums, launch, i) : 0, i++) {
    const bk_device_view *view = &launch->views[sums->buffers[i]];
    if (!view->length) continue;
    buffers[sums->buffers[i]].data = copy ? memory : original(view);
    if (copy) clear(memory, sums->elements[i], view->length);
  }
}

#define ADD_ALL(type, to, from, length) \
  for (int32_t k = 0; k < (length); k++) ((type *)(to))[k] += ((const type *)(from))[k]

static void add(void *restrict to, const void *restrict from, bk_element element, int32_t length) {
  if (element == BK_ELEMENT_I32) ADD_ALL(uint32_t, to, from, length);
  if (element == BK_ELEMENT_F32) ADD_ALL(float, to, from, length);
  if (element == BK_ELEMENT_F64) ADD_ALL(double, to, from, length);
}

void bk_add_up_copies(const bk_private_sums *sums, const bk_launch *launch, const uint8_t *memory,
                      int copies) {
  for (int copy = 1; copy < copies; copy++) {
    for (int i = 0; i < sums->count; memory += bytes_of(sums, launch, i++)) {
      const bk_device_view *view = &launch->views[sums->buffers[i]];
      if (view->length) add(original(view), memory, sums->elements[i], view->length);
    }
  }
}
