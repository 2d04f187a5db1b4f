/* Exports a function under another library's name.
 *
 * The name gets a hidden symbol version, the first in exports.map. The dynamic loader binds
 * ordinary references to such a symbol, but dlsym and the static linker pass over it. So a program
 * that looks for CLBlast with dlsym is not fooled, and -lparamd-clblast never displaces
 * -lclblast. */
#pragma once

#define EXPORT_AS(symbol, version, function) __asm__(".symver " #function ", " symbol "@" version)

/* Starts the definition of `function`, whose name must begin with "wrap_". */
#define INTERPOSE(symbol, function, ...)                                                           \
    __attribute__((visibility("default"))) int function(__VA_ARGS__);                              \
    EXPORT_AS(symbol, "PARAMD_WRAPPERS", function);                                                \
    int function(__VA_ARGS__)
