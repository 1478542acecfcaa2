/* What a file may ask of us. Each is well above what real traces need. */
#ifndef TD_BASE_BOUNDS_H
#define TD_BASE_BOUNDS_H

enum {
  LIMIT_STACK_DEPTH = 16384,
  LIMIT_INLINE_DEPTH = 256, /* Functions inlined into one another at an address. */
  LIMIT_STRING_SIZE = 65536,
  LIMIT_RECORD_SIZE = 256 << 20, /* One buffer, block or packet, which is held whole. */
  LIMIT_LINE_SIZE = 1 << 20,     /* Of a symbol file. */
  LIMIT_NOTES_SIZE = 16 << 20,
  LIMIT_NESTING = 4,   /* Containers within containers. */
  LIMIT_IDS = 1 << 28, /* Rows of any one table. Leaves bits free in an id. */
  LIMIT_WARNINGS = 100,
  LIMIT_EXPANSION = 4096, /* Unpacked bytes for each byte of the file, past the allowance. */
  LIMIT_EXPANSION_ALLOWANCE = 64 << 20,
};

#endif
