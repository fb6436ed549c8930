/* A launch that waits for a lost node service, which returns at the worst moment. */
#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "link/host.h"
#include "support.h"

static const struct sockaddr_un service = {AF_UNIX, STATE_DIR "/service.sock"};
static int listener = -1;
static pthread_t greeter;

static void *greet(void *unused) {
  CHECK(send_hello(accept(listener, NULL, NULL)));
  return NULL;
}

/* As the real one does, it listens first and then ends the outage. */
static void start_service(void) {
  listener = socket(AF_UNIX, SOCK_STREAM, 0);
  CHECK(bind(listener, (const struct sockaddr *)&service, sizeof service) == 0);
  CHECK(listen(listener, 1) == 0 && unlink(STATE_DIR "/service.lost") == 0);
  CHECK(pthread_create(&greeter, NULL, greet, NULL) == 0);
}

/* Stands in for libc's, so that the service starts just after the shim's first try. */
int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t size) {
  int result = (int)syscall(SYS_connect, fd, address.__sockaddr__, size), error = errno;
  if (listener < 0) start_service();
  errno = error;
  return result;
}

static void a_service_that_returns_just_after_a_try_gets_the_launch(void) {
  struct settings settings = settings_of("host=auto", "deadline=600");
  settings.jvm = "/no/jvm";
  struct host host = NO_HOST;
  struct fault fault;
  outage_begin();

  CHECK(host_open(&settings, CONTEXT_REMOTE, &host, &fault) && host.is_service);

  pthread_join(greeter, NULL);
  host_close(&host);
}

int main(void) {
  unlink(service.sun_path);
  a_service_that_returns_just_after_a_try_gets_the_launch();
}
