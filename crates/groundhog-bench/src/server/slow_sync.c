/* Preloaded into a server, makes each of its syncs take DELAY_NS longer, as on a slower disk. */

#define _GNU_SOURCE
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int slowly(long call, int descriptor) {
    struct timespec left = {.tv_nsec = DELAY_NS};
    while (nanosleep(&left, &left) != 0) {
    }
    return (int)syscall(call, descriptor);
}

int fsync(int descriptor) { return slowly(SYS_fsync, descriptor); }

int fdatasync(int descriptor) { return slowly(SYS_fdatasync, descriptor); }
