#include "client/clblast/reporter.h"

#include <errno.h>
#include <linux/close_range.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "client/clblast/send_counts.h"
#include "client/clblast/signals.h"
#include "client/clblast/tallies.h"

enum {
    PERIOD_MS = 2000,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed; /* ready once `was_used` is true */

/* They change only under the lock. */
static atomic_bool has_news, is_hurried;
static atomic_bool was_used;
static bool is_running, is_sending, is_exiting;

static void init_changed(void)
{
    pthread_condattr_t monotonic;

    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

/* False once the deadline has passed. */
static bool await_change(int64_t deadline)
{
    const struct timespec until = { deadline / 1000, deadline % 1000 * 1000000 };

    return pthread_cond_timedwait(&changed, &lock, &until) != ETIMEDOUT;
}

static void *report(void *result)
{
    struct exchange exchange;
    bool *is_heard = result;

    /* With a descriptor table of its own, the thread cannot meet the program's descriptors. Linux
     * before 5.9 refuses this, and the table stays shared. */
    syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE);
    *is_heard = exchange_open(&exchange, true) == 0 && send_counts(&exchange) == 0;
    if (*is_heard)
        plans_retry(&exchange);
    exchange_close(&exchange);
    return NULL;
}

/* Returns false if the daemon did not hear it. The reporter itself must keep the program's
 * descriptors: if it is the last thread, it runs exit, which flushes the program's files. */
static bool report_in_new_thread(void)
{
    bool is_heard = false;
    pthread_t thread;

    if (pthread_create(&thread, NULL, report, &is_heard) == 0)
        pthread_join(thread, NULL);
    return is_heard;
}

/* The thread ends when the program is idle, so it never keeps a process alive for long. */
static void *run_reporter(void *unused)
{
    bool is_heard = true;

    pthread_setname_np(pthread_self(), "paramd");

    pthread_mutex_lock(&lock);
    for (;;) {
        const int64_t deadline = deadline_after(PERIOD_MS);

        while (!(is_hurried && is_heard) && await_change(deadline))
            continue;
        if (!has_news || is_exiting)
            break;
        has_news = false;
        is_sending = true;
        pthread_mutex_unlock(&lock);
        is_heard = report_in_new_thread();
        pthread_mutex_lock(&lock);
        is_sending = false;
        is_hurried = false;
        pthread_cond_broadcast(&changed);
    }
    is_running = false;
    is_hurried = false;
    pthread_mutex_unlock(&lock);
    return unused;
}

/* Needs the lock, so the thread starts with signals held, and never gets the program's. */
static bool start_reporter(void)
{
    pthread_t thread;

    return pthread_create(&thread, NULL, run_reporter, NULL) == 0 && pthread_detach(thread) == 0;
}

void reporter_notify(void)
{
    if (has_news && (is_hurried || !tally_is_pressing()))
        return;
    lock_without_signals(&lock);
    if (!was_used)
        init_changed();
    has_news = was_used = true;
    is_running = is_running || start_reporter();
    if (!is_hurried && tally_is_pressing()) {
        is_hurried = true;
        pthread_cond_broadcast(&changed);
    }
    unlock_with_signals(&lock);
}

/* The thread does not survive a fork. */
static void reset_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    has_news = is_hurried = was_used = false;
    is_running = is_sending = false;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}

/* A long report takes many requests, and is waited for as long as the daemon answers them. */
static void await_report(void)
{
    unsigned replies;

    do {
        const int64_t deadline = deadline_after(exchange_patience_ms());

        replies = exchange_replies;
        while (is_sending && await_change(deadline))
            continue;
    } while (is_sending && exchange_replies != replies);
    if (is_sending)
        exchange_lose_patience();
}

__attribute__((destructor)) static void report_at_exit(void)
{
    struct exchange exchange;

    if (!was_used)
        return;
    lock_without_signals(&lock);
    is_exiting = true;
    await_report();
    unlock_with_signals(&lock);

    if (exchange_open(&exchange, false) == 0)
        send_counts(&exchange);
    exchange_close(&exchange);
}
