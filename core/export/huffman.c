#include "export/huffman.h"

#include <assert.h>

#include "base/sort.h"

typedef struct {
  uint32_t weight;
  uint16_t symbol;
  uint16_t parent;
} Node;

static int compare_weights(const void *a, const void *b, const void *user) {
  (void)user;
  return COMPARE(((const Node *)a)->weight, ((const Node *)b)->weight);
}

/* The leaves come lightest first, and joined nodes are made in that order too, so the lightest of
 * all is at the front of one or the other. Returns the longest code's size. */
static unsigned measure_codes(Node *nodes, uint32_t leaves, HuffmanCode *codes) {
  uint32_t root = 2 * leaves - 2;
  for (uint32_t made = leaves, leaf = 0, joined = leaves; made <= root; made++) {
    nodes[made].weight = 0;
    for (int i = 0; i < 2; i++) {
      bool takes_leaf =
          leaf < leaves && (joined == made || nodes[leaf].weight <= nodes[joined].weight);
      Node *child = &nodes[takes_leaf ? leaf++ : joined++];
      child->parent = (uint16_t)made;
      nodes[made].weight += child->weight;
    }
  }
  uint16_t depths[2 * HUFFMAN_MAX_SYMBOLS] = {0};
  unsigned longest = 0;
  for (uint32_t i = root; i--;) {
    depths[i] = depths[nodes[i].parent] + 1;
    if (i < leaves) codes[nodes[i].symbol].size = depths[i];
    longest = MAX(longest, depths[i]);
  }
  return longest;
}

static void number_codes(HuffmanCode *codes, uint32_t symbols) {
  uint32_t next[HUFFMAN_MAX_BITS + 2] = {0};
  for (uint32_t i = 0; i < symbols; i++) next[codes[i].size + 1] += codes[i].size != 0;
  for (unsigned size = 1; size <= HUFFMAN_MAX_BITS; size++)
    next[size] = (next[size - 1] + next[size]) << 1;
  for (uint32_t i = 0; i < symbols; i++)
    codes[i].bits = reverse_bits(next[codes[i].size]++, codes[i].size);
}

bool huffman_build(Context *context, const uint32_t *counts, uint32_t symbols, HuffmanCode *codes) {
  assert(symbols >= 2 && symbols <= HUFFMAN_MAX_SYMBOLS);
  Node nodes[2 * HUFFMAN_MAX_SYMBOLS] = {0};
  uint32_t leaves = 0;
  for (uint32_t i = 0; i < symbols; i++) {
    codes[i] = (HuffmanCode){0};
    /* A tree needs two leaves, so the last symbols fill in. */
    if (counts[i] || leaves + (symbols - i) <= 2) nodes[leaves++] = (Node){counts[i], (uint16_t)i};
  }
  assert(leaves >= 2);
  sort_stable(context, nodes, leaves, sizeof *nodes, compare_weights, NULL);
  if (!context_ok(context)) return false;
  /* Weights that are closer together give a flatter tree. */
  while (measure_codes(nodes, leaves, codes) > HUFFMAN_MAX_BITS) {
    for (uint32_t i = 0; i < leaves; i++) nodes[i].weight = nodes[i].weight / 2 + 1;
  }
  number_codes(codes, symbols);
  return true;
}
