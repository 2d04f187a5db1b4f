/* Stands in for glibc 2.17's libpthread and libdl while the shared libraries are linked, and is
 * never loaded. glibc 2.34 moved these functions into libc.so.6, with new versions. A library that
 * asks for them in the old place, under the old versions, gets them from every glibc. */

#define STUB(name, version)                                                                        \
    __attribute__((visibility("default"))) void stub_##name(void);                                 \
    void stub_##name(void)                                                                         \
    {                                                                                              \
    }                                                                                              \
    __asm__(".symver stub_" #name ", " #name "@@GLIBC_" version)

#ifdef libdl
STUB(dlclose, "2.2.5");
STUB(dlerror, "2.2.5");
STUB(dlopen, "2.2.5");
STUB(dlsym, "2.2.5");
#else
/* The usual pthread_atfork calls a private function of glibc's, which musl lacks. This one keeps
 * its handlers for good, so the libraries are never unloaded. */
STUB(pthread_atfork, "2.2.5");
STUB(pthread_condattr_setclock, "2.3.3");
STUB(pthread_create, "2.2.5");
STUB(pthread_detach, "2.2.5");
STUB(pthread_join, "2.2.5");
STUB(pthread_key_create, "2.2.5");
STUB(pthread_mutex_timedlock, "2.2.5");
STUB(pthread_mutex_trylock, "2.2.5");
STUB(pthread_once, "2.2.5");
STUB(pthread_setname_np, "2.12");
STUB(pthread_setspecific, "2.2.5");
STUB(pthread_sigmask, "2.2.5");
#endif
