// Finds when each temporary can give its memory back, and which others take that memory next.
#include "base/alloc.h"
#include "compiler/plan/script.h"

static void pair_repeats(bk_script *script, uint32_t *enclosing) {
  uint32_t open = BK_NO_STEP;
  for (uint32_t at = 0; at < script->step_count; at++) {
    bk_step *step = &script->steps[at];
    step->first_dying = BK_NO_BUFFER;
    enclosing[at] = open;
    if (step->kind == BK_STEP_REPEAT) open = at;
    if (step->kind != BK_STEP_END) continue;
    step->partner = open;
    script->steps[open].partner = at;
    open = enclosing[open];
  }
}

static void note_use(bk_script *script, const uint32_t *enclosing, uint32_t at, uint32_t index) {
  bk_script_buffer *buffer = &script->buffers[index];
  buffer->is_reused |= enclosing[at] != BK_NO_STEP || buffer->first_step < at;
  if (buffer->first_step == BK_NO_STEP) buffer->first_step = at;
  // What was made before a repeat is needed until its last iteration.
  for (uint32_t open = enclosing[at]; open != BK_NO_STEP && open > buffer->first_step;
       open = enclosing[open]) {
    at = script->steps[open].partner;
  }
  if (at > buffer->last_step) buffer->last_step = at;
}

static bool is_live_temporary(const bk_script_buffer *buffer) {
  return buffer->role == BK_PLAN_TEMPORARY && buffer->first_step != BK_NO_STEP;
}

typedef struct {
  size_t bytes;
  uint32_t busy_until;
} slot;

// The smallest that is large enough or else the largest, but none that is out of all proportion.
static uint32_t choose_slot(const slot *slots, uint32_t count, size_t bytes, uint32_t at) {
  enum { MOST_WASTE = 16 };
  uint32_t best = count;
  for (uint32_t i = 0; i < count; i++) {
    size_t size = slots[i].bytes;
    if (slots[i].busy_until >= at || size / MOST_WASTE > bytes || bytes / MOST_WASTE > size) {
      continue;
    }
    bool is_better =
        best == count || (slots[best].bytes < bytes ? size > slots[best].bytes
                                                    : size >= bytes && size < slots[best].bytes);
    if (is_better) best = i;
  }
  return best;
}

// Temporaries of one slot ask the pool for blocks of one size, and so get the same block.
static void share_slots(bk_script *script, slot *slots, uint32_t *slot_of) {
  uint32_t count = 0;
  for (uint32_t at = 0; at < script->step_count; at++) {
    const bk_step *step = &script->steps[at];
    for (uint32_t i = 0; i < step->view_count; i++) {
      uint32_t index = step->views[i].buffer;
      const bk_script_buffer *buffer = &script->buffers[index];
      if (!is_live_temporary(buffer) || slot_of[index]) continue;
      uint32_t chosen = choose_slot(slots, count, buffer->bytes, at);
      if (chosen == count) count++;
      if (slots[chosen].bytes < buffer->bytes) slots[chosen].bytes = buffer->bytes;
      slots[chosen].busy_until = buffer->last_step;
      slot_of[index] = chosen + 1;
    }
  }
  for (uint32_t i = 0; i < script->buffer_count; i++) {
    script->buffers[i].capacity =
        slot_of[i] ? slots[slot_of[i] - 1].bytes : script->buffers[i].bytes;
  }
  for (uint32_t i = 0; i < count; i++) script->temporary_bytes += slots[i].bytes;
}

static void list_dying(bk_script *script) {
  for (uint32_t i = 0; i < script->buffer_count; i++) {
    bk_script_buffer *buffer = &script->buffers[i];
    if (!is_live_temporary(buffer)) continue;
    buffer->next_dying = script->steps[buffer->last_step].first_dying;
    script->steps[buffer->last_step].first_dying = i;
  }
}

bool bk_find_lifetimes(bk_script *script, bk_error *error) {
  uint32_t *enclosing = bk_alloc(script->step_count, sizeof *enclosing);
  slot *slots = bk_alloc(script->buffer_count, sizeof *slots);
  uint32_t *slot_of = bk_alloc(script->buffer_count, sizeof *slot_of);  // counted from 1
  bool has_room = enclosing && slots && slot_of;
  if (has_room) {
    pair_repeats(script, enclosing);
    for (uint32_t i = 0; i < script->buffer_count; i++) script->buffers[i].first_step = BK_NO_STEP;
    for (uint32_t at = 0; at < script->step_count; at++) {
      const bk_step *step = &script->steps[at];
      for (uint32_t i = 0; i < step->view_count; i++) {
        note_use(script, enclosing, at, step->views[i].buffer);
      }
    }
    share_slots(script, slots, slot_of);
    list_dying(script);
  }
  bk_free(enclosing);
  bk_free(slots);
  bk_free(slot_of);
  return has_room || bk_fail_memory(error);
}
