/* The grammar of MSVC's decorated C++ names. Names and types contain each other: names.c reads
 * the former and types.c the latter. After a failure every function gives empty text. */
#ifndef TD_SYMBOLS_MSVC_PARSER_H
#define TD_SYMBOLS_MSVC_PARSER_H

#include "base/arena.h"
#include "base/bytes.h"

/* What the digits 0 to 9 stand for. */
typedef struct {
  Bytes texts[10];
  Bytes keys[10]; /* What tells one from another. */
  size_t count;
} BackReferences;

typedef struct {
  Context *context;
  Bytes rest;
  bool has_failed;
  Arena arena; /* Holds all text that is made. */
  size_t text_size;
  int depth;
  BackReferences names, parameters;
} MsvcParser;

/* A declarator's name would go between the two: `int (*` and `)(char)`. */
typedef struct {
  Bytes left, right;
} MsvcType;

Bytes msvc_fail(MsvcParser *parser);
bool msvc_take(MsvcParser *parser, const char *prefix);
/* 0 at the end, which is a failure. */
uint8_t msvc_next(MsvcParser *parser);
/* Bounds recursion. After true, decrement `depth` on the way out. */
bool msvc_descend(MsvcParser *parser);
Bytes msvc_join(MsvcParser *parser, const Bytes *parts, size_t count);
#define MSVC_JOIN(parser, ...) \
  msvc_join(parser, (Bytes[]){__VA_ARGS__}, sizeof((Bytes[]){__VA_ARGS__}) / sizeof(Bytes))
int64_t msvc_number(MsvcParser *parser);
Bytes msvc_number_text(MsvcParser *parser);

/* A whole symbol, from its `?`. What follows the name is read if `to_its_end`. */
Bytes msvc_symbol_name(MsvcParser *parser, bool to_its_end);
Bytes msvc_type_name(MsvcParser *parser);

MsvcType msvc_type(MsvcParser *parser);
Bytes msvc_type_text(MsvcParser *parser);
/* Reads what follows a symbol's name, and gives a function's return type. */
Bytes msvc_symbol_type(MsvcParser *parser);

#endif
