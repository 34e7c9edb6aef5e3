// Usage: delay-line TAP TAP MICROSECONDS
// Makes two tap devices and passes frames between them, each after the delay. Not every kernel has netem.
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { MOST_FRAMES = 4096 };
static struct { long due; int to, length; char bytes[1600]; } frames[MOST_FRAMES];

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  struct pollfd taps[2];
  for (int side = 0; side < 2; side++) {
    struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
    strncpy(request.ifr_name, argv[side + 1], IFNAMSIZ - 1);
    taps[side] = (struct pollfd){.fd = open("/dev/net/tun", O_RDWR), .events = POLLIN};
    if (ioctl(taps[side].fd, TUNSETIFF, &request) < 0) return perror("delay-line"), 1;
  }
  for (long first = 0, next = 0;;) {
    long wait = first < next ? frames[first % MOST_FRAMES].due - now() : 999999;
    if (wait <= 0 || next - first >= MOST_FRAMES - 1) {
      int at = first++ % MOST_FRAMES;
      if (write(frames[at].to, frames[at].bytes, frames[at].length) < 0) perror("delay-line");
      continue;
    }
    ppoll(taps, 2, &(struct timespec){.tv_nsec = wait * 1000}, NULL);
    for (int side = 0; side < 2; side++) {
      if (!taps[side].revents) continue;
      int at = next++ % MOST_FRAMES;
      frames[at].length = read(taps[side].fd, frames[at].bytes, sizeof frames[at].bytes);
      if (frames[at].length < 0) return perror("delay-line"), 1;
      frames[at].to = taps[!side].fd;
      frames[at].due = now() + atol(argv[3]);
    }
  }
}
