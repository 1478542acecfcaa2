/* The container of versions 4 and 5: a run of objects, each with its type's name before it. */
#include "import/nettrace/nettrace.h"

enum { END_OF_STREAM = 1, END_OF_OBJECT = 6 };
enum { NAME_AT = 15, LONGEST_NAME = 64, TRACE_SIZE = 48, NEWEST_TRACE = 5, NEWEST_BLOCK = 2 };

static bool read_trace(Nettrace *net, Bytes body) {
  Cursor header = cursor_over(body);
  if (!net_read_clock(net, &header)) return false;
  net->pid = cursor_u32(&header);
  net->trace->cpu_count = cursor_u32(&header);
  net->interval_ns = cursor_u32(&header);
  return true;
}

static bool read_sequence_point(Nettrace *net, Bytes body) {
  Cursor block = cursor_over(body);
  uint64_t ticks = cursor_u64(&block);
  uint32_t count = cursor_u32(&block);
  if (block.overrun || count > cursor_left(&block) / 12) return false;
  for (; count; count--) {
    uint64_t thread = cursor_u64(&block);
    net_reach_sequence(net, thread, cursor_u32(&block));
  }
  net_pass_sequence_point(net, ticks);
  return true;
}

static bool read_body(Nettrace *net, Bytes name, Bytes body) {
  if (net->clock.ticks_per_second == 0) return bytes_is(name, "Trace") && read_trace(net, body);
  if (bytes_is(name, "EventBlock")) return net_read_events(net, body);
  if (bytes_is(name, "MetadataBlock")) return net_read_classic_metadata(net, body);
  if (bytes_is(name, "StackBlock")) return net_read_stacks(net, body);
  if (bytes_is(name, "SPBlock")) return read_sequence_point(net, body);
  return true;
}

Parsed net_read_object(Nettrace *net, Bytes data, uint64_t offset, bool is_last) {
  if (data.data[0] == END_OF_STREAM) {
    net->has_ended = true;
    return (Parsed){.used = 1};
  }
  if (data.size < NAME_AT) return (Parsed){.needed = NAME_AT};
  uint32_t name_size = load_u32(data.data + NAME_AT - 4);
  if (!bytes_starts(data, BYTES("\5\5\1")) || name_size > LONGEST_NAME)
    return (Parsed){.damage = "no object begins there"};
  uint64_t body_at = NAME_AT + name_size + 1;
  if (data.size < body_at + 4) return (Parsed){.needed = body_at + 4};

  Bytes name = {data.data + NAME_AT, name_size};
  bool is_trace = bytes_is(name, "Trace");
  uint32_t oldest_reader = load_u32(data.data + 7);
  if (oldest_reader > (is_trace ? NEWEST_TRACE : NEWEST_BLOCK))
    return (Parsed){.damage = "an object has a version that is too new"};
  uint64_t size = TRACE_SIZE;
  if (!is_trace) {
    size = load_u32(data.data + body_at);
    body_at += 4 + (-(offset + body_at) & 3);
  }
  uint64_t end = body_at + size;
  Bytes body = bytes_first(bytes_from(data, body_at), size);
  if (data.size <= end) {
    if (is_last && bytes_is(name, "EventBlock")) net_read_events(net, body);
    return (Parsed){.needed = end + 1};
  }
  if (data.data[end] != END_OF_OBJECT) return (Parsed){.damage = "an object has the wrong size"};
  if (!read_body(net, name, body)) return (Parsed){.damage = "a block's contents do not fit it"};
  return (Parsed){.used = end + 1};
}
