// Preloaded into one process, it shifts that process's wall clock by the seconds in the file $CLOCK_SHIFT.
// Timed waits are shifted back, since the kernel measures their deadlines by the true clock.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <threads.h>
#include <unistd.h>

#define ORIGINAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static const int64_t none = 0;
static const volatile int64_t *shift = &none;
// The shift at this thread's last reading, from which it has worked out its deadline.
static __thread __attribute__((tls_model("initial-exec"))) int64_t seen;

__attribute__((constructor)) static void map_shift(void) {
  shift = mmap(NULL, sizeof *shift, PROT_READ, MAP_SHARED, open(getenv("CLOCK_SHIFT"), O_RDONLY), 0);
}

// The allocator reads the clock, so this must not call `dlsym`, which allocates.
int clock_gettime(clockid_t clock, struct timespec *now) {
  int status = syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_REALTIME) now->tv_sec += seen = *shift;
  return status;
}

int timespec_get(struct timespec *now, int base) {
  clock_gettime(CLOCK_REALTIME, now);
  return base;
}

int gettimeofday(struct timeval *now, void *zone) {
  struct timespec exact;
  clock_gettime(CLOCK_REALTIME, &exact);
  TIMESPEC_TO_TIMEVAL(now, &exact);
  return 0;
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *until) {
  return ORIGINAL(cnd_timedwait)(condition, mutex, &(struct timespec){until->tv_sec - seen, until->tv_nsec});
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until) {
  struct timespec unshifted = {until->tv_sec - seen, until->tv_nsec};
  return ORIGINAL(pthread_cond_timedwait)(condition, mutex, &unshifted);
}
