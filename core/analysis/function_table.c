#include "analysis/function_table.h"

#include "base/sort.h"

/* Bounds the time that a search takes for each byte of a name. */
enum { LONGEST_SEARCH = 256 };

typedef enum { BY_SELF, BY_TOTAL, BY_NAME, BY_MODULE } SortKey;

typedef struct {
  const CallTree *tree;
  SortKey key;
  int sign;
} Order;

static bool holds_words(Bytes name, Bytes module, Bytes words) {
  if (words.size == 0) return false;
  while (words.size) {
    Bytes word = bytes_split(&words, ' ');
    if (word.size && !bytes_contains_loosely(name, word) && !bytes_contains_loosely(module, word))
      return false;
  }
  return true;
}

LOOP_BODY static bool is_found(const Functions *functions, NamedId id, Bytes search) {
  while (search.size) {
    Bytes words = bytes_trim(bytes_split(&search, '|'));
    if (holds_words(named_name(functions, id), named_module(functions, id), words)) return true;
  }
  return false;
}

static void add_found(void *user, uint32_t node) {
  FunctionTable *table = user;
  table->found_total = add_saturating(table->found_total, table->tree->nodes[node].total);
}

static void find(FunctionTable *table, Bytes search) {
  const CallTree *tree = table->tree;
  if (search.size > LONGEST_SEARCH) {
    context_fail(tree->context, TD_USAGE, "The search is past the limit of %d bytes.",
                 LONGEST_SEARCH);
    return;
  }
  table->found = NEW(tree->context, bool, (size_t)tree->functions.all.count + 1);
  if (!table->found) return;
  for (NamedId id = 1; id <= tree->functions.all.count; id++)
    table->found[id] = is_found(&tree->functions, id, search);
  call_tree_visit_outermost(tree, table->found, add_found, table);
}

static int compare_ignoring_case(Bytes a, Bytes b) {
  for (size_t i = 0; i < MIN(a.size, b.size); i++) {
    if (to_lower(a.data[i]) != to_lower(b.data[i]))
      return COMPARE(to_lower(a.data[i]), to_lower(b.data[i]));
  }
  return COMPARE(a.size, b.size);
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
    first = compare_ignoring_case(named_name(functions, left), named_name(functions, right));
  if (order->key == BY_MODULE)
    first = compare_ignoring_case(named_module(functions, left), named_module(functions, right));
  if (first) return order->sign * first;
  return by_self ? -by_self : -by_total;
}

bool function_table_build(FunctionTable *table, const CallTree *tree, Options *options) {
  *table = (FunctionTable){tree};
  Order order = {tree, (SortKey)option_choice(options, "sortBy", "self|total|name|module")};
  order.sign = option_bool(options, "descending", order.key <= BY_TOTAL) ? -1 : 1;
  Bytes search = bytes_trim(option_text(options, "search", NO_BYTES));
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
