/** Programs whose stacks are hard to unwind. Each runs for the milliseconds in its argument. */

/** It goes through libc, the vdso, a signal handler, a thread, a fork and a realigned stack. */
export const C_PROGRAM = `
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define KEEP __attribute__((noinline))

static volatile long sink, size = 40;
static long end_ms;

KEEP static long now_ms(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
KEEP static void spin(int count) { while (count--) sink += count; }
KEEP static void on_signal(int number) { spin(1500000); sink += number; }
KEEP static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
KEEP static void sort_some(void) {
  static __thread int items[200];
  for (int i = 0; i < 200; i++) items[i] = i * 7919 % 211;
  qsort(items, 200, sizeof *items, compare);
  sink += items[3];
}
KEEP static void format_some(void) {
  char text[64];
  for (int i = 0; i < 20; i++) sink += snprintf(text, sizeof text, "%d %f", i, i / 7.0);
}
KEEP static void realigned(void) {
  volatile char wide[64] __attribute__((aligned(64))), *some = alloca(size);
  wide[1] = some[1] = 1;
  spin(5000);
  sink += wide[1] + some[1];
}
KEEP static void recurse(int depth) {
  if (depth) recurse(depth - 1);
  else spin(5000);
  sink++;
}
KEEP static void *work(void *unused) {
  raise(SIGVTALRM); /* On a busy machine the timer may never fire. */
  for (int round = 0; now_ms(CLOCK_THREAD_CPUTIME_ID) < end_ms; round++) {
    sort_some();
    format_some();
    realigned();
    recurse(round % 40);
    for (int i = 0; i < 200; i++) sink += now_ms(CLOCK_MONOTONIC);
  }
  return unused;
}
int main(int count, char **arguments) {
  end_ms = atol(arguments[count - 1]) / 3;
  signal(SIGVTALRM, on_signal);
  if (fork() == 0) return work(NULL) != NULL;
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 12000}, {0, 12000}}, NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  work(NULL);
  pthread_join(thread, NULL);
  return wait(NULL) < 0;
}
`;

export const RUST_PROGRAM = `
use std::collections::BTreeMap;
use std::time::Instant;

#[inline(never)]
fn work(ms: u128) -> usize {
    let (start, mut total) = (Instant::now(), 0);
    while start.elapsed().as_millis() < ms {
        let words: BTreeMap<String, usize> = (0..500).map(|i| (format!("{}", i * 7919 % 503), i)).collect();
        total += words.len();
    }
    total
}

fn main() {
    let ms = std::env::args().last().unwrap().parse::<u128>().unwrap() / 2;
    let other = std::thread::spawn(move || work(ms)).join().unwrap();
    std::process::exit((work(ms) + other == 0) as i32);
}
`;
