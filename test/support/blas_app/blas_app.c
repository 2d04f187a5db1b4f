/* A CLBlast program that knows nothing of paramd. Each argument is a step:
 *
 *   axpy N, gemm N, ...      call a routine (see routines.h), and print the step, its status and
 *                            the launches that it made
 *   override KERNEL A=1 ...  override a row in single precision
 *   cpp                      use the C++ API from here on
 *   device I                 use that device from here on
 *   radeon ARCH, fail WIDTH  see driver.h
 *   throw STEP               throw an exception from that step's launch, and print if it arrives
 *   apply                    call paramd_clblast_apply, if it is there, and print the result
 *   leave                    print a line without flushing it, and end the thread
 *   exit_on_term             call exit from a handler of SIGTERM
 *   stdin                    take steps from standard input, one on each line
 *   threads N                take the remaining steps in each of N threads
 *   fork                     take the remaining steps in a child */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/blas_app/cpp_api.h"
#include "test/support/blas_app/driver.h"
#include "test/support/blas_app/routines.h"

enum {
    MOST = 16, /* devices, threads or parameters */
};

static struct target target;

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "blas_app: %s failed\n", what);
    exit(1);
}

static void use_device(size_t index)
{
    cl_device_id devices[MOST];
    cl_platform_id platform;
    cl_uint count = 0;

    if (clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS)
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST, devices, &count);
    require(index < count, "finding the device");
    target.device = devices[index];
    target.context = clCreateContext(NULL, 1, &target.device, NULL, NULL, NULL);
    target.queue = clCreateCommandQueue(target.context, target.device, 0, NULL);
}

static void override(const char *text)
{
    char *copy = strdup(text), *rest = copy;
    const char *kernel = strsep(&rest, " "), *names[MOST];
    size_t values[MOST], count = 0;

    for (; rest && count < MOST; count++) {
        names[count] = strsep(&rest, "=");
        values[count] = strtoul(strsep(&rest, " "), NULL, 10);
    }
    require((target.uses_cpp ? cpp_override : CLBlastOverrideParameters)(
                target.device, kernel, CLBlastPrecisionSingle, count, names, values) == 0,
            text);
    free(copy);
}

static void apply(void)
{
    int (*function)(cl_device_id) = dlsym(RTLD_DEFAULT, "paramd_clblast_apply");

    require(function, "finding paramd_clblast_apply");
    printf("apply: %d\n", function(target.device));
}

static void leave_at_once(int number)
{
    exit(number != SIGTERM);
}

static void take_step(const char *step)
{
    char word[32] = "", rest[256] = "";
    size_t number;

    sscanf(step, "%31s %255[^\n]", word, rest);
    number = strtoul(rest, NULL, 10);
    if (strcmp(word, "override") == 0) {
        override(rest);
    } else if (strcmp(word, "cpp") == 0) {
        target.uses_cpp = true;
    } else if (strcmp(word, "device") == 0) {
        use_device(number);
    } else if (strcmp(word, "radeon") == 0) {
        driver_pose_as_radeon(target.device, rest);
    } else if (strcmp(word, "fail") == 0) {
        driver_failing_width = number;
    } else if (strcmp(word, "throw") == 0) {
        driver_before_launch = cpp_throw;
        printf("caught: %d\n", cpp_catch(take_step, rest));
        driver_before_launch = NULL;
    } else if (strcmp(word, "apply") == 0) {
        apply();
    } else if (strcmp(word, "exit_on_term") == 0) {
        sigaction(SIGTERM, &(struct sigaction){ .sa_handler = leave_at_once }, NULL);
        puts("ready");
    } else if (strcmp(word, "leave") == 0) {
        puts("left");
        pthread_exit(NULL);
    } else {
        const int status = strcmp(word, "axpy") == 0 ? run_axpy(&target, number)
                                                     : run_product(&target, word, number);

        printf("%s %zu: %d%s\n", word, number, status, driver_launches);
        *driver_launches = 0;
    }
    fflush(stdout);
}

static void *take_plain_steps(void *steps)
{
    for (char **step = steps; *step; step++)
        take_step(*step);
    return NULL;
}

static void take_in_threads(size_t count, char **steps)
{
    pthread_t threads[MOST];

    require(count <= MOST, "threads");
    for (size_t i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, take_plain_steps, steps) == 0, "threads");
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Returns only in the child. */
static void continue_in_child(void)
{
    const pid_t child = fork();
    int status;

    if (child == 0)
        return;
    require(waitpid(child, &status, 0) == child && status == 0, "the child");
    exit(0);
}

__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    char line[256];

    use_device(0);
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], "threads ", 8) == 0) {
            take_in_threads(strtoul(argv[i] + 8, NULL, 10), argv + i + 1);
            break;
        }
        if (strcmp(argv[i], "fork") == 0)
            continue_in_child();
        else if (strcmp(argv[i], "stdin") == 0)
            while (fgets(line, sizeof(line), stdin))
                take_step(line);
        else
            take_step(argv[i]);
    }
    return 0;
}
