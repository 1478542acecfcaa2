#include "base/kallsyms_text.h"

bool kallsyms_parse_line(Bytes text, KallsymsLine *line) {
  Bytes address = bytes_split(&text, ' ');
  Bytes type = bytes_split(&text, ' ');
  if ((address.size != 8 && address.size != 16) || type.size != 1 || is_digit(type.data[0]))
    return false;
  if (!bytes_hex(&address, &line->address) || address.size) return false;
  size_t size = 0;
  while (size < text.size && !is_space(text.data[size])) size++;
  line->name = bytes_first(text, size);
  line->is_code = to_lower(type.data[0]) == 't' || to_lower(type.data[0]) == 'w';
  line->is_in_module = bytes_starts(bytes_trim(bytes_from(text, size)), BYTES("["));
  return size > 0;
}
