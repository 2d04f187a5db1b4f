// A search space in CUB's manner. Prose may mention `%RANGE%` freely.

// %RANGE% TUNE_ITEMS ipt 7:24:1
// %RANGE% TUNE_BIAS bias -16:16:4
// %//RANGE//% TUNE_OFF off 0:1:1
#if WIDE
// %RANGE% TUNE_A a 1:4294967296:1
// %RANGE% TUNE_B b 1:4294967296:1
#endif
