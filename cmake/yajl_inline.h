/* Has yajl's lexer compiled into each place where its parser calls it. Each place expects one kind
 * of token, which the processor can then predict. */
#include "yajl_lex.h"

__attribute__((always_inline)) __typeof__(yajl_lex_lex) yajl_lex_lex;
