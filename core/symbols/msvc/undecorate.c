#include "symbols/msvc/undecorate.h"

#include "symbols/msvc/parser.h"

/* `f@8` gives `f`. Empty if the name does not end in a count of argument bytes. */
static Bytes without_argument_size(Bytes name) {
  size_t size = name.size;
  while (size && is_digit(name.data[size - 1])) size--;
  return size < name.size && size && name.data[size - 1] == '@' ? bytes_first(name, size - 1)
                                                                : NO_BYTES;
}

/* _cdecl, _stdcall@8, @fastcall@8 and vectorcall@@8. Only the last is used beyond x86. */
static Bytes plain_c_name(Bytes name, bool is_x86) {
  Bytes stem = without_argument_size(name);
  if (bytes_ends(stem, BYTES("@"))) return bytes_first(stem, stem.size - 1);
  if (!is_x86 || bytes_contains(name, BYTES("("))) return NO_BYTES;
  if (bytes_starts(name, BYTES("_"))) return bytes_from(stem.size ? stem : name, 1);
  return bytes_starts(name, BYTES("@")) ? bytes_from(stem, 1) : NO_BYTES;
}

bool msvc_undecorate(Bytes name, bool is_x86, Buffer *out) {
  if (bytes_starts(name, BYTES("?"))) {
    MsvcParser parser = {.context = out->context, .rest = name};
    Bytes qualified = msvc_symbol_name(&parser, false);
    bool is_undone = !parser.has_failed;
    if (is_undone) buffer_append(out, qualified);
    arena_free(out->context, &parser.arena);
    return is_undone;
  }
  Bytes plain = plain_c_name(name, is_x86);
  buffer_append(out, plain);
  return plain.size != 0;
}
