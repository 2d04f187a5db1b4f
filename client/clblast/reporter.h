/* Decides when the counts are sent: every few seconds from a thread of our own, and at exit. */
#pragma once

/* Call it after counting. It usually only reads two flags. */
void reporter_notify(void);
