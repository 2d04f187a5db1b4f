/* Marks a parameter that a callback's type requires and its body does not need. */
#pragma once

#define UNUSED __attribute__((unused))
