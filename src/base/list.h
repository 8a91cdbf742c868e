// Intrusive circular lists. A link that is in no list points at itself, as an empty head does.
#ifndef BK_BASE_LIST_H
#define BK_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct bk_link {
  struct bk_link *previous, *next;
} bk_link;

#define BK_CONTAINER(pointer, type, member) \
  ((type *)(void *)((char *)(pointer) - (offsetof(type, member))))

static inline void bk_list_init(bk_link *link) { link->previous = link->next = link; }

static inline bool bk_list_empty(const bk_link *head) { return head->next == head; }

static inline void bk_list_remove(bk_link *link) {
  link->previous->next = link->next;
  link->next->previous = link->previous;
  bk_list_init(link);
}

// Takes `link` out of any list that it is in.
static inline void bk_list_move_to_front(bk_link *head, bk_link *link) {
  bk_list_remove(link);
  link->previous = head;
  link->next = head->next;
  head->next->previous = link;
  head->next = link;
}

#endif
