#include "compiler/gpu/print/printer.h"

uint32_t bk_shader_view_word(uint32_t view) { return BK_WORD_VIEWS + BK_WORDS_PER_VIEW * view; }

static bool fits_in_thread(const bk_printer *p, uint32_t buffer) {
  if (!p->dialect->pools_locals) return p->ir->buffers[buffer].length <= p->target->max_local;
  int32_t room = p->target->max_local;
  for (uint32_t b = p->layout->view_count - 1;; b++) {
    const bk_buffer_decl *decl = &p->ir->buffers[b];
    int32_t words = decl->length * (int32_t)bk_element_size(decl->element) / 4;
    if (b == buffer) return words <= room;
    if (decl->space == BK_SPACE_LOCAL && words <= room) room -= words;
  }
}

uint32_t bk_shader_spilled_bytes(const bk_printer *p, uint32_t buffer) {
  const bk_buffer_decl *decl = &p->ir->buffers[buffer];
  if (p->dialect->has_pointers || decl->space != BK_SPACE_LOCAL || fits_in_thread(p, buffer))
    return 0;
  return ((uint32_t)decl->length * (uint32_t)bk_element_size(decl->element) + 15) / 16 * 16;
}

// Marks each view that is touched by giving it binding 0, and counts them.
static uint32_t find_views(const bk_printer *p, bk_shader_layout *layout) {
  uint32_t fault = layout->view_count - 1, count = 0;
  for (uint32_t w = 0; w <= fault; w++) layout->binding[w] = BK_UNBOUND;
  if (p->watch_loops) layout->binding[fault] = 0;
  layout->written[fault] = layout->added_to[fault] = true;
  for (bk_value value = 0; value < p->ir->count; value++) {
    const bk_instr *instr = &p->ir->instrs[value];
    if (instr->op == BK_OP_FAIL) layout->binding[fault] = 0;
    bool writes = instr->op == BK_OP_STORE || instr->op == BK_OP_ATOMIC_ADD;
    if ((!writes && instr->op != BK_OP_LOAD) || instr->imm.i >= fault) continue;
    layout->binding[instr->imm.i] = 0;
    layout->written[instr->imm.i] |= writes;
    layout->added_to[instr->imm.i] |= instr->op == BK_OP_ATOMIC_ADD;
  }
  for (uint32_t w = 0; w <= fault; w++) count += layout->binding[w] != BK_UNBOUND;
  return count;
}

// The bytes that packing this view would copy, with a guess where its length is not known.
static int64_t packing_cost(const bk_printer *p, const bk_shader_layout *layout, uint32_t view) {
  enum { GUESSED_LENGTH = 1 << 16 };
  if (view == layout->view_count - 1) return 0;
  bool known = p->facts->lengths && p->facts->lengths[view] != BK_UNKNOWN;
  int64_t length = known ? p->facts->lengths[view] : GUESSED_LENGTH;
  int64_t bytes = length * (int64_t)bk_element_size(p->ir->buffers[view].element);
  return layout->written[view] ? 2 * bytes : bytes;
}

static void pack_cheapest(const bk_printer *p, const bk_shader_layout *layout, int count,
                          bool *packed) {
  for (; count > 0; count--) {
    uint32_t cheapest = 0;
    int64_t least = INT64_MAX;
    for (uint32_t w = 0; w < layout->view_count; w++) {
      if (layout->binding[w] == BK_UNBOUND || packed[w]) continue;
      int64_t cost = packing_cost(p, layout, w);
      if (cost < least) {
        least = cost;
        cheapest = w;
      }
    }
    packed[cheapest] = true;
  }
}

void bk_shader_lay_out(const bk_printer *p, bk_shader_layout *layout) {
  *layout = (bk_shader_layout){.view_count = bk_ir_bound_buffers(p->ir) + 1,
                               .pack_binding = BK_UNBOUND,
                               .words_binding = BK_UNBOUND};
  uint32_t words = bk_shader_view_word(layout->view_count);
  for (uint32_t i = 0; i < p->ir->param_count; i++)
    words += p->ir->param_types[i] == BK_F64 ? 2 : 1;
  layout->word_count = (words + 3) / 4 * 4;

  uint16_t next = 0;
  if (layout->word_count > p->target->max_words) layout->words_binding = next++;
  uint32_t wanted = next + find_views(p, layout);
  bool packed[BK_MAX_VIEWS] = {false};
  for (uint32_t b = 0; b < p->ir->buffer_count; b++)
    layout->spill_bytes += bk_shader_spilled_bytes(p, b);
  if (wanted > p->target->max_bindings || layout->spill_bytes) {
    layout->pack_binding = next++;
    pack_cheapest(p, layout, (int)wanted + 1 - (int)p->target->max_bindings, packed);
  }
  for (uint32_t w = 0; w < layout->view_count; w++) {
    if (layout->binding[w] != BK_UNBOUND)
      layout->binding[w] = packed[w] ? layout->pack_binding : next++;
  }
  layout->binding_count = next;
}
