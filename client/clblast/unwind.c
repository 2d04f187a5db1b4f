/* The compiler calls these two to run a wrapper's cleanup when an exception passes through. Linking
 * libgcc_s for them would stop every program in an image that lacks it. A program that throws has
 * it, so it is looked for only then. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unwind.h>

_Unwind_Reason_Code __gcc_personality_v0(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class class,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context);

static void *find_in_libgcc(const char *name)
{
    void *library = dlopen("libgcc_s.so.1", RTLD_LAZY);

    return library ? dlsym(library, name) : NULL;
}

_Unwind_Reason_Code __gcc_personality_v0(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class class,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context)
{
    const _Unwind_Personality_Fn real = find_in_libgcc("__gcc_personality_v0");

    return real ? real(version, actions, class, exception, context) : _URC_CONTINUE_UNWIND;
}

/* Only a cleanup calls this, and only the real personality starts one. */
void _Unwind_Resume(struct _Unwind_Exception *exception)
{
    const __typeof__(&_Unwind_Resume) real = find_in_libgcc("_Unwind_Resume");

    if (real)
        real(exception);
    abort();
}
