/* What -lparamd-clblast finds. To preload the adapter, name libparamd-clblast.so.1. */
INPUT(libparamd-clblast-keep.o libparamd-clblast.so.1)
