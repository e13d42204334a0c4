// Preloaded into an unmodified LLVM tool, this stops it just before `main`, once the loader and
// the static constructors have run. Each request then runs `main` in a fresh fork, so nothing
// passes from one run to the next. This folder has the only code that Rust does not check.
//
// The loaded tool is the *root*. It forks one *server* for each command that runs at the same time,
// so all of them share its memory. Each has a packet socket as its standard input.
//   root    sends      int32 0                       ready
//           receives   'S'                           with a new server's socket attached
//           or         'H', and answers int32 MiB    see huge_pages.c
//   server  receives   Ffolder\0argv0\0argv1\0...    with the child's stdin, stdout and stderr
//           sends      int32 pid, then int32 status  as from waitpid
// The flag F is 'D' if the tool's static destructors have to run, and else '-'.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// The headers may be older than the kernel that we run on. x86-64 and AArch64 share this number.
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

enum { CONTROL = 0, STREAMS = 3, REQUEST_BYTES = 1 << 16 }; // mod.rs has the same limit.

int use_huge_pages(void);

typedef int Main(int, char **, char **);
typedef int Start(Main *, int, char **, void *, void *, void *, void *);

static Main *real_main;
static char request[REQUEST_BYTES];
// An argument takes at least one byte of the request.
static char *arguments[REQUEST_BYTES + 1];

// Sends a number. Exits if the other end has closed.
static void reply(int32_t value) {
  if (send(CONTROL, &value, sizeof value, MSG_NOSIGNAL) != sizeof value)
    _exit(0);
}

// Whether a profiler's timer runs, which a fork would not inherit.
static int is_profiled(void) {
  struct itimerval timer;
  return getitimer(ITIMER_PROF, &timer) == 0 && timerisset(&timer.it_interval);
}

// A fork copies only the calling thread, and a sanitiser's runtime does not expect to be forked
// here. Coverage is written by an exit handler that a fork skips; instrumented.rs finds more of it.
static int can_fork(void) {
  struct stat tasks;
  // This folder has two links, and one more for each thread.
  return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3 && !is_profiled() &&
         !dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") &&
         !dlsym(RTLD_DEFAULT, "__gcov_master");
}

// Waits for a request, and fills in the descriptors that come with it. Returns its length, or 0
// once the other end has closed.
static size_t receive(int descriptors[STREAMS]) {
  union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(STREAMS * sizeof(int))];
  } control;
  struct iovec data = {request, sizeof request};
  struct msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  ssize_t length = TEMP_FAILURE_RETRY(recvmsg(CONTROL, &message, 0));
  if (length <= 0 || message.msg_flags & (MSG_TRUNC | MSG_CTRUNC))
    return 0;
  for (int index = 0; index < STREAMS; index++)
    descriptors[index] = -1;
  if (CMSG_FIRSTHDR(&message))
    memcpy(descriptors, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
  return (size_t)length;
}

// Exit handlers run newest first. Those of the run itself, which flush LLVM's streams, come before
// this one. Those after it would only free thousands of static options, page by copied page.
static void skip_static_destructors(int status, void *unused) {
  (void)unused;
  fflush(NULL);
  _exit(status);
}

// In the child: takes on the request's folder, streams and arguments, and runs the tool's `main`.
static int run(size_t length, const int streams[STREAMS]) {
  if (setpgid(0, 0) || prctl(PR_SET_PDEATHSIG, SIGKILL) || chdir(request + 1))
    _exit(127);
  for (int stream = 0; stream < STREAMS; stream++)
    if (dup2(streams[stream], stream) < 0 || close(streams[stream]))
      _exit(127);
  int count = 0;
  char *after_folder = request + strlen(request) + 1;
  for (char *word = after_folder; word < request + length; word += strlen(word) + 1)
    arguments[count++] = word;
  if (request[0] != 'D')
    on_exit(skip_static_destructors, NULL);
  errno = 0;
  return real_main(count, arguments, environ);
}

// Waits for the child's end, and ends its group if the other end closes first, as after SIGKILL.
// Without pidfd_open, which came with Linux 5.3, it returns at once.
static void watch(pid_t child) {
  int ended = (int)syscall(SYS_pidfd_open, child, 0);
  if (ended < 0)
    return;
  struct pollfd events[] = {{.fd = CONTROL}, {.fd = ended, .events = POLLIN}};
  if (TEMP_FAILURE_RETRY(poll(events, 2, -1)) > 0 && events[0].revents)
    kill(-child, SIGKILL);
  close(ended);
}

// Answers one request after another. It returns only in a child.
static int serve(void) {
  for (;;) {
    int streams[STREAMS], status;
    size_t length = receive(streams);
    if (length == 0 || request[length - 1])
      _exit(0);
    pid_t child = fork();
    if (child == 0)
      return run(length, streams);
    if (child < 0)
      _exit(0);
    // The child does this too; the group must exist before its id is reported.
    setpgid(child, child);
    for (int stream = 0; stream < STREAMS; stream++)
      close(streams[stream]);
    reply(child);
    watch(child);
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
      _exit(0);
    reply(status);
  }
}

// Stands in for `main`, and starts servers. It returns only in a server's child.
static int root(int argc, char **argv, char **envp) {
  (void)argc, (void)argv, (void)envp;
  if (!can_fork())
    _exit(0);
  unsetenv("LD_PRELOAD");
  const char *tunables = getenv("GLIBC_TUNABLES");
  if (tunables && !strcmp(tunables, "glibc.malloc.tcache_count=4001"))
    unsetenv("GLIBC_TUNABLES");
  reply(0);
  int attached[STREAMS];
  while (receive(attached)) {
    if (request[0] == 'H') {
      reply(use_huge_pages());
      continue;
    }
    if (fork() == 0) {
      if (dup2(attached[0], CONTROL) < 0 || close(attached[0]))
        _exit(0);
      return serve();
    }
    // If the fork has failed, this tells the other end.
    close(attached[0]);
  }
  // Waiting makes the commands' CPU time count as that of the driver's children.
  while (TEMP_FAILURE_RETRY(wait(NULL)) > 0) {
  }
  _exit(0);
}

// Every program's entry code calls this with its `main`.
int __libc_start_main(Main *main, int argc, char **argv, void *init, void *fini,
                      void *loader_fini, void *stack) {
  Start *start = (Start *)dlsym(RTLD_NEXT, "__libc_start_main");
  real_main = main;
  return start(root, argc, argv, init, fini, loader_fini, stack);
}
