/* GNU ld script, which ldconfig knows by those words. It is what -lparamd-clblast finds. To preload
 * the adapter, name libparamd-clblast.so.1. */
INPUT(libparamd-clblast-keep.o libparamd-clblast.so.1)
