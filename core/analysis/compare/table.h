/* Before and after, from process to thread to function. Processes that share a frame are one row,
 * as are their threads that share a name. */
#ifndef TD_ANALYSIS_COMPARE_TABLE_H
#define TD_ANALYSIS_COMPARE_TABLE_H

#include "analysis/compare/comparison.h"

/* ROW_REST sums the functions that a limit leaves out. */
typedef enum { ROW_TOTAL, ROW_PROCESS, ROW_THREAD, ROW_FUNCTION, ROW_REST } RowKind;

typedef struct {
  RowKind kind;
  StringId process, thread, function, module;
  uint32_t members[SIDES]; /* The processes or threads that it sums; for ROW_REST, the functions. */
  Cost costs[SIDES];
} TableRow;

/* A row down to threads, and the threads of either run that are in it. Row 0 is the total. */
typedef struct {
  TableRow row;
  uint32_t first_child, next_sibling;
  uint32_t first_thread[SIDES]; /* In Side.threads, from 1. Groups.next_thread leads on. */
} Group;

typedef struct {
  VEC(Group) rows;
  uint32_t *next_thread[SIDES];
} Groups;

/* To be freed whether or not it succeeds. */
bool groups_build(Groups *groups, const Comparison *comparison);
void groups_free(Groups *groups, Context *context);

typedef void (*VisitEntry)(void *user, int side, const SideEntry *entry);
/* Visits every entry of a thread's row. */
void group_visit(const Groups *groups, const Comparison *comparison, const Group *group,
                 VisitEntry visit, void *user);

typedef struct {
  bool is_inclusive;
  VEC(TableRow) rows; /* In the order shown, the total first. */
} Table;

/* Reads the options groupBy, measure, sortBy, ascending, search, functionLimit and unlimited.
 * `rows` is to be freed either way. */
bool table_build(Table *table, Comparison *comparison, Options *options, int64_t usual_limit);

const char *row_kind_name(RowKind kind);

/* Inclusive times overlap, so those that a limit leaves out have no sum. */
static inline bool row_has_figures(const Table *table, const TableRow *row) {
  return row->kind != ROW_REST || !table->is_inclusive;
}

#endif
