#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <slurm/spank.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/system.h"
#include "link/host.h"

#define SERVICE_SOCKET STATE_DIR "/service.sock"
/* An empty file, whose age tells how long the service has been away. The service removes it. */
#define OUTAGE_FILE STATE_DIR "/service.lost"
#define RETRY_US 100000

/* The length, the type and the version. This much never changes between versions. */
static const unsigned char our_hello[] = {[3] = 9, MESSAGE_HELLO, [12] = PROTOCOL_VERSION};

void outage_begin(void) {
  CLOSED int fd = open(OUTAGE_FILE, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  futimens(fd, NULL);
}

static bool outage_is_recent(const struct settings *settings) {
  struct stat file;
  return stat(OUTAGE_FILE, &file) == 0 &&
         labs(time(NULL) - file.st_mtime) * 1000 < settings->service_return_ms;
}

bool send_hello(int socket) {
  return send(socket, our_hello, sizeof our_hello, MSG_NOSIGNAL) == sizeof our_hello;
}

bool check_hello(struct reader *hello, const char *peer, struct fault *fault) {
  int64_t version = get_number(hello);
  return version == PROTOCOL_VERSION ||
         node_fault(fault,
                    "%s speaks protocol %" PRId64
                    " and spank_stepfence.so speaks %d; install one "
                    "release of both, then run 'systemctl restart stepfence'",
                    peer, version, PROTOCOL_VERSION);
}

static bool is_silent(struct fault *fault) {
  return job_fault(fault,
                   "the node service does not answer; try again, or ask an admin to run "
                   "'systemctl restart stepfence'");
}

static bool has_ended(struct fault *fault) {
  outage_begin();
  return is_silent(fault);
}

static bool await_hello(int socket, int64_t deadline, struct fault *fault) {
  unsigned char bytes[sizeof our_hello];
  for (size_t have = 0; have < sizeof bytes;) {
    int64_t left = deadline - now_ms();
    if (left <= 0) return is_silent(fault);
    poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, (int)left);
    ssize_t got = recv(socket, bytes + have, sizeof bytes - have, 0);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) return has_ended(fault);
    if (got > 0) have += (size_t)got;
  }
  struct reader stream = {bytes, sizeof bytes, false}, body;
  unsigned type;
  if (get_frame(&stream, &type, &body) != FRAME_WHOLE || type != MESSAGE_HELLO)
    return is_silent(fault);
  return check_hello(&body, "the node service", fault);
}

static bool check_peer(int socket, struct fault *fault) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != getuid())
    return node_fault(fault, "%s is not root's; run 'stepfence serve' as root", SERVICE_SOCKET);
  /* It would take the pids that we send for other processes. */
  return peer.pid != 0 || node_fault(fault,
                                     "the node service is in another pid namespace; "
                                     "set host=embedded in plugstack.conf");
}

static bool reach(int socket, const struct settings *settings, struct fault *fault) {
  struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = SERVICE_SOCKET};
  if (connect(socket, (struct sockaddr *)&address, sizeof address) != 0) {
    if (errno == EAGAIN) return is_silent(fault);
    if (settings->host != HOST_SERVICE) return node_fault(fault, "no node service is running");
    return node_fault(fault,
                      "cannot reach the node service at %s: %s; run 'systemctl start stepfence', "
                      "or remove host=service from plugstack.conf",
                      SERVICE_SOCKET, strerror(errno));
  }
  return check_peer(socket, fault) && (send_hello(socket) || has_ended(fault));
}

bool host_call_service(const struct settings *settings, struct host *host, struct fault *fault) {
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return job_fault(fault, "cannot make a socket: %s; try again", strerror(errno));
  if (!reach(fd, settings, fault)) close_variable(&fd);
  *host = (struct host){.socket = fd, .output = -1, .is_service = true};
  return fd >= 0;
}

bool host_await_greeting(const struct settings *settings, struct host *host, struct fault *fault) {
  if (await_hello(host->socket, now_ms() + settings->service_wait_ms, fault))
    slurm_info("stepfence: host: node service");
  else
    host_close(host);
  return host->socket >= 0;
}

bool host_open_service(const struct settings *settings, struct host *host, struct fault *fault) {
  return host_call_service(settings, host, fault) && host_await_greeting(settings, host, fault);
}

/* A service that restarts must drain no node, even if no step was there to lose it. */
bool host_await_service(const struct settings *settings, struct host *host, struct fault *fault) {
  int64_t start = now_ms(), least = settings->host == HOST_SERVICE ? settings->service_wait_ms : 0;
  for (;;) {
    /* Also before the try: a service that starts just after it has already ended the outage. */
    bool was_lost = outage_is_recent(settings);
    if (host_open_service(settings, host, fault)) return true;
    int64_t most = was_lost || outage_is_recent(settings) ? settings->service_return_ms : least;
    if (now_ms() - start >= most) return false;
    usleep(RETRY_US);
  }
}
