#include "symbols/demangle.h"

#include <stdlib.h>

#include "base/unicode.h"

/* The demangler recurses as deeply as a name nests. */
enum { LONGEST_MANGLED_NAME = 4096 };

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C++ runtime's. */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

bool demangle_itanium(Bytes name, Buffer *out) {
  if (!bytes_starts(name, BYTES("_Z")) || name.size > LONGEST_MANGLED_NAME) return false;
  char terminated[LONGEST_MANGLED_NAME + 1];
  memcpy(terminated, name.data, name.size);
  terminated[name.size] = '\0';
  int status;
  char *demangled = __cxa_demangle(terminated, NULL, NULL, &status);
  if (!demangled) return false;
  utf8_append_repaired(out, bytes_of(demangled));
  free(demangled);
  return true;
}
