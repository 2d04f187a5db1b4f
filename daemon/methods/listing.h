/* What the methods that list rows of the database share: the arguments "after" and "limit". */
#pragma once

#include "daemon/state/disk_thread.h"
#include "daemon/state/page.h"

/* Has the disk thread answer with `work`, which gets `filter` as its input. Takes `filter`. */
int listing_serve(struct rpc *rpc, disk_work *work, json_t *filter, struct fault *fault);

/* For that work: the page that was asked for. It goes into the task's reply. */
struct page listing_page(struct disk_task *task);

/* A new filter for the usage that the caller may see. Only administrators see other users'. */
json_t *listing_own_usage(const struct rpc *rpc);
