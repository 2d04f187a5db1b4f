/* Puts a file of the source tree into the program as a string. The Makefile must name the file
 * among the object's prerequisites. */
#pragma once

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern __attribute__((visibility("hidden"))) const char(name)[]
