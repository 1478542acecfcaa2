#include "analysis/function_table.h"

#include "analysis/search.h"
#include "base/sort.h"

typedef enum { BY_SELF, BY_TOTAL, BY_NAME, BY_MODULE } SortKey;

typedef struct {
  const CallTree *tree;
  SortKey key;
  int sign;
} Order;

static void add_found(void *user, uint32_t node) {
  FunctionTable *table = user;
  table->found_total = add_saturating(table->found_total, table->tree->nodes[node].total);
}

static void find(FunctionTable *table, Bytes search) {
  const CallTree *tree = table->tree;
  table->found = NEW(tree->context, bool, (size_t)tree->functions.all.count + 1);
  if (!table->found) return;
  for (NamedId id = 1; id <= tree->functions.all.count; id++)
    table->found[id] =
        search_finds(search, named_name(&tree->functions, id), named_module(&tree->functions, id));
  call_tree_visit_outermost(tree, table->found, add_found, table);
}

/* Among equals the costlier comes first, whichever the direction. */
static int compare_rows(const void *a, const void *b, const void *user) {
  const Order *order = user;
  const Functions *functions = &order->tree->functions;
  NamedId left = *(const NamedId *)a;
  NamedId right = *(const NamedId *)b;
  const FunctionCost *costs = order->tree->costs;
  int by_self = COMPARE(costs[left].self, costs[right].self);
  int by_total = COMPARE(costs[left].total, costs[right].total);
  int first = order->key == BY_SELF ? by_self : by_total;
  if (order->key == BY_NAME)
    first = bytes_compare_loosely(named_name(functions, left), named_name(functions, right));
  if (order->key == BY_MODULE)
    first = bytes_compare_loosely(named_module(functions, left), named_module(functions, right));
  if (first) return order->sign * first;
  return by_self ? -by_self : -by_total;
}

bool function_table_build(FunctionTable *table, const CallTree *tree, Options *options) {
  *table = (FunctionTable){tree};
  Order order = {tree, (SortKey)option_choice(options, "sortBy", "self|total|name|module")};
  order.sign = option_bool(options, "descending", order.key <= BY_TOTAL) ? -1 : 1;
  Bytes search = option_search(options);
  if (search.size) find(table, search);
  for (NamedId id = 1; id <= tree->functions.all.count && context_ok(tree->context); id++) {
    if (named_at(&tree->functions, id)->kind < NAMED_THREAD && (!table->found || table->found[id]))
      VEC_PUSH(tree->context, &table->rows, id);
  }
  VEC_SORT(tree->context, &table->rows, compare_rows, &order);
  return context_ok(tree->context);
}

void function_table_free(FunctionTable *table) {
  memory_free(table->tree->context, table->found);
  VEC_FREE(table->tree->context, &table->rows);
}
