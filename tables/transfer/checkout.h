/* Which commit a git checkout is at, read without running git. */
#pragma once

/* NULL if `folder` is not the top of a plain checkout. The caller frees it. */
char *checkout_commit(const char *folder);
