#include "kernels/trial/team/relay.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/base/clock.h"
#include "kernels/trial/team/lines.h"

enum {
    BEAT_SECONDS = 1,
    FAREWELL_SECONDS = 10,
};

struct relay {
    size_t rank;
    char address[32];
    int member; /* a socket */
    struct buffer from_lead;
    bool may_end;
};

/* In one write, since the tasks of one node may share a pipe. */
static void send_piece(const struct relay *relay, enum line_mark mark, const char *text,
                       size_t length)
{
    dprintf(STDOUT_FILENO, "@%zu%c%.*s\n", relay->rank, mark, (int)length, text);
}

static void pass_up(void *relay, char *line)
{
    size_t left = strlen(line);

    for (; left > LINES_PIECE_BYTES; left -= LINES_PIECE_BYTES, line += LINES_PIECE_BYTES)
        send_piece(relay, LINE_MORE, line, LINES_PIECE_BYTES);
    send_piece(relay, LINE_LAST, line, left);
}

static void pass_down(void *context, char *line)
{
    const struct relay *relay = context;

    if (strncmp(line, relay->address, strlen(relay->address)) == 0 || strncmp(line, "@* ", 3) == 0)
        dprintf(relay->member, "%s\n", strchr(line, ' ') + 1);
}

static void pass_lines(struct relay *relay, pid_t member)
{
    struct pollfd watches[] = { { STDIN_FILENO, POLLIN, 0 }, { relay->member, POLLIN, 0 } };
    struct buffer from_member = { 0 };
    double next_beat = 0;

    for (;;) {
        if (clock_seconds() > next_beat) {
            send_piece(relay, LINE_MORE, "", 0);
            next_beat = clock_seconds() + BEAT_SECONDS;
        }
        if (poll(watches, 2, BEAT_SECONDS * 1000) <= 0)
            continue;
        if ((watches[0].revents &&
             !lines_read(STDIN_FILENO, &relay->from_lead, pass_down, relay)) ||
            (watches[1].revents && !lines_read(relay->member, &from_member, pass_up, relay)))
            break;
    }
    kill(member, SIGKILL);
}

static void notice_farewell(void *context, char *line)
{
    struct relay *relay = context;
    const size_t length = strlen(relay->address);

    relay->may_end |=
        strncmp(line, relay->address, length) == 0 && strcmp(line + length, "false") == 0;
}

/* Once a task has been killed, srun drops the lines that it still holds when the last one ends. */
static void await_farewell(struct relay *relay)
{
    const double end = clock_seconds() + FAREWELL_SECONDS;
    struct pollfd watch = { STDIN_FILENO, POLLIN, 0 };

    while (!relay->may_end && clock_seconds() < end)
        if (poll(&watch, 1, BEAT_SECONDS * 1000) > 0 &&
            !lines_read(STDIN_FILENO, &relay->from_lead, notice_farewell, relay))
            return;
}

void relay_start(size_t rank)
{
    struct relay relay = { .rank = rank };
    pid_t member = -1;
    int ends[2];

    /* To wait for the member's children too: the lead's last race needs their device. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        member = fork();
    if (member < 0) {
        perror("paramd-worker: cannot start a process");
        _exit(EXIT_FAILURE);
    }
    if (member == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        close(ends[1]);
        return;
    }
    close(ends[1]);
    signal(SIGPIPE, SIG_IGN);
    relay.member = ends[0];
    snprintf(relay.address, sizeof(relay.address), "@%zu ", rank);
    pass_lines(&relay, member);
    while (wait(NULL) > 0)
        continue;
    send_piece(&relay, LINE_GONE, "", 0);
    await_farewell(&relay);
    _exit(EXIT_SUCCESS);
}
