#include "analysis/source_prefix.h"

/* Without back-references, matching takes the path's length times the size of the expression with
 * its counted repeats written out, and times the choices in that. These bound both. */
enum { LONGEST_PATTERN = 512, LARGEST_EXPANSION = 4096, MOST_CHOICES = 24 };
/* Each member of a pair of brackets is joined to each of the next pair's, so they count too. */
enum { LONGEST_BRACKETS = 32, MEMBERS_A_CHOICE = 12 };

/* A cost is about a nanosecond of the slowest matching that was measured. It grows with the square
 * of the choices, as far as they have wildcards to be under way together. */
enum { COST_OF_A_BYTE = 15, COST_OF_TWO_CHOICES = 130 };
#define MOST_COST 10000000000U

/* .NET's shorthand classes, which POSIX lacks. */
static const char *class_members(uint8_t letter) {
  if (letter == 'd') return "0-9";
  if (letter == 'w') return "[:alnum:]_";
  return letter == 's' ? "[:space:]" : NULL;
}

/* Returns the rest after the escape that begins it, or sets `problem`. */
static Bytes translate_escape(Bytes rest, bool in_brackets, Buffer *out, const char **problem) {
  uint8_t letter = rest.size > 1 ? rest.data[1] : '0';
  const char *members = class_members(in_brackets ? letter : to_lower(letter));
  if (members) {
    buffer_printf(out, in_brackets ? "%s%s" : "[%s%s]", letter == to_lower(letter) ? "" : "^",
                  members);
  } else if (is_digit(letter) || (to_lower(letter) >= 'a' && to_lower(letter) <= 'z')) {
    *problem = "it has a back-reference or an unknown escape (write folders with /, not \\)";
  } else if (in_brackets && letter == ']') {
    /* POSIX would end the brackets here, and what follows would not be counted. */
    *problem = "it has \\] within brackets (write the ] first, as in []a])";
  } else {
    bool is_special = !in_brackets && strchr(".[]{}()*+?^$|\\", letter);
    buffer_append(out, is_special ? bytes_first(rest, 2) : (Bytes){rest.data + 1, 1});
  }
  return bytes_from(rest, 2);
}

static uint64_t largest_count(Bytes after_brace) {
  uint64_t least = 0;
  uint64_t most = 0;
  bytes_decimal(&after_brace, &least);
  after_brace = bytes_from(after_brace, 1);
  bytes_decimal(&after_brace, &most);
  return MIN(MAX(MAX(least, most), 1), LARGEST_EXPANSION);
}

/* The choices up to and with the operator that begins `rest`. Errs on the high side. */
static uint64_t with_choice(uint64_t choices, Bytes rest, bool after_group) {
  uint8_t c = rest.data[0];
  if (c != '{') return choices + (c && strchr("*+?|", c));
  Bytes counts = bytes_split(&rest, '}');
  uint64_t count = largest_count(bytes_from(counts, 1));
  /* A range's optional copies are nested, which makes them much cheaper than separate ones. */
  uint64_t own = bytes_contains(counts, BYTES(",")) ? 1 + count / 16 : 0;
  return (after_group ? choices * count : choices) + own;
}

static uint64_t count_wildcards(Bytes posix) {
  uint64_t count = 0;
  for (size_t i = 0; i < posix.size; i += posix.data[i] == '\\' ? 2 : 1)
    count += posix.data[i] == '.' || posix.data[i] == '[';
  return count;
}

/* Rewrites what people know from .NET as POSIX. Returns what is wrong with it, or NULL. */
static const char *translate(Bytes pattern, Buffer *out, uint64_t *cost_per_byte) {
  const char *problem = pattern.size > LONGEST_PATTERN ? "it is longer than 512 bytes" : NULL;
  uint64_t expansion = pattern.size;
  uint64_t choices = 0;
  uint64_t group_copies = 1;
  size_t members = 0;
  bool in_brackets = false;
  bool after_group = false;
  bool after_repeat = false;
  for (Bytes rest = pattern; rest.size && !problem;) {
    uint8_t c = rest.data[0];
    members = in_brackets ? members + (c != ']') : 0;
    if (members > LONGEST_BRACKETS) return "it has more than 32 characters within brackets";
    if (members && members % MEMBERS_A_CHOICE == 0) choices++;
    if (c == '\\') {
      rest = translate_escape(rest, in_brackets, out, &problem);
      after_repeat = after_group = false;
      continue;
    }
    if (!in_brackets && after_repeat && c == '?')
      return "lazy repeats such as .*? are not supported (try [^/]*)";
    uint64_t copies = !in_brackets && c == '{' ? largest_count(bytes_from(rest, 1)) : 1;
    expansion *= copies;
    if (after_group || after_repeat) group_copies *= copies;
    if (expansion > LARGEST_EXPANSION) return "its counted repeats are too large";
    if (!in_brackets) choices = with_choice(choices, rest, after_group || after_repeat);
    if (choices > MOST_CHOICES) return "it has more than 24 repeats and alternatives";
    after_group = c == ')';
    after_repeat = !in_brackets && c && strchr("*+?}", c);
    buffer_append_byte(out, c);
    rest = bytes_from(rest, !in_brackets && bytes_starts(rest, BYTES("(?:")) ? 3 : 1);
    in_brackets = in_brackets ? c != ']' : c == '[';
  }
  uint64_t wildcards = count_wildcards(buffer_bytes(out)) * group_copies;
  choices = MIN(choices, wildcards);
  *cost_per_byte =
      COST_OF_A_BYTE * MIN(expansion, LONGEST_PATTERN) + COST_OF_TWO_CHOICES * choices * choices;
  return problem;
}

void source_prefix_compile(SourcePrefix *prefix, Context *context, Bytes pattern) {
  *prefix = (SourcePrefix){0};
  if (pattern.size == 0) return;
  Buffer posix = {.context = context};
  const char *problem = translate(pattern, &posix, &prefix->cost_per_byte);
  if (!problem) {
    prefix->is_compiled =
        regcomp(&prefix->regex, buffer_cstring(&posix), REG_EXTENDED | REG_ICASE) == 0;
    if (!prefix->is_compiled) problem = "it is not a valid regular expression";
  }
  if (problem)
    context_fail(context, TD_USAGE, "stripSourceFileNamePrefix cannot be used: %s.", problem);
  buffer_free(&posix);
}

void source_prefix_free(SourcePrefix *prefix) {
  if (prefix->is_compiled) regfree(&prefix->regex);
  prefix->is_compiled = false;
}

static bool splits_character(const Buffer *text, size_t at) {
  return at < text->size && (text->data[at] & 0xc0) == 0x80;
}

Bytes source_prefix_strip(SourcePrefix *prefix, Bytes path, Buffer *out) {
  buffer_append(buffer_reset(out), path);
  for (size_t i = 0; i < out->size; i++) {
    if (out->data[i] == '\\') out->data[i] = '/';
  }
  prefix->cost_so_far += prefix->cost_per_byte * path.size;
  if (prefix->cost_so_far > MOST_COST) {
    context_fail(out->context, TD_USAGE,
                 "stripSourceFileNamePrefix cannot be used: it could take too long on this many "
                 "source files. Write it with fewer repeats and wildcards.");
    return NO_BYTES;
  }
  regmatch_t match;
  if (prefix->is_compiled && out->size &&
      regexec(&prefix->regex, buffer_cstring(out), 1, &match, 0) == 0) {
    size_t start = (size_t)match.rm_so;
    size_t end = (size_t)match.rm_eo;
    if (splits_character(out, start) || splits_character(out, end)) return buffer_bytes(out);
    memmove(out->data + start, out->data + end, out->size - end);
    out->size -= end - start;
  }
  return buffer_bytes(out);
}
