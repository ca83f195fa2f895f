/* Loading the library, and errors. */
#include "support.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdio.h>

/* glibc 2.34 gave these two a new version. Their first lets the library load on older systems than its builder's. */
#if defined(__GLIBC__) && defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__GLIBC__) && defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#endif
#ifdef FIRST_GLIBC
__asm__(".symver dladdr, dladdr@" FIRST_GLIBC);
__asm__(".symver dlopen, dlopen@" FIRST_GLIBC);
#endif

static jclass exception_class;
static jmethodID exception_constructor;

/*
 * DiSNI calls System.loadLibrary("disni"), and this library is on no library path. The JVM takes a library to be
 * linked in if the process has a global JNI_OnLoad_<name>, so the library reopens itself to become global.
 */
JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, UNUSED void *reserved) {
    JNIEnv *env;
    Dl_info library;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK || !dladdr(&exception_class, &library) ||
        !dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL)) {
        return JNI_ERR;
    }
    jclass found = (*env)->FindClass(env, "io/rds4j/ib/disni/jni/NativeException");
    if (!found) {
        return JNI_ERR;
    }
    exception_class = (*env)->NewGlobalRef(env, found);
    exception_constructor = (*env)->GetMethodID(env, found, "<init>", "(Ljava/lang/String;I)V");
    return exception_class && exception_constructor ? JNI_VERSION_1_8 : JNI_ERR;
}

JNIEXPORT jint JNICALL JNI_OnLoad_disni(UNUSED JavaVM *vm, UNUSED void *reserved) {
    return JNI_VERSION_1_8;
}

const char *plain_text(char *out, size_t size, const char *text) {
    snprintf(out, size, "%s", text);
    for (char *c = out; *c; c++) {
        if (*c & 0x80) {
            *c = '?';
        }
    }
    return out;
}

void throw_error(JNIEnv *env, const char *call, int error) {
    char reason[128];
    char message[256];
    snprintf(message, sizeof message, "%s: %s", call, plain_text(reason, sizeof reason, strerror(error)));
    jstring text = (*env)->NewStringUTF(env, message);
    jobject exception = text ? (*env)->NewObject(env, exception_class, exception_constructor, text, error) : NULL;
    if (exception) {
        (*env)->Throw(env, exception);
    }
}

void check(JNIEnv *env, const char *call, int result) {
    if (result != 0) {
        throw_error(env, call, result > 0 ? result : errno);
    }
}

jlong check_object(JNIEnv *env, const char *call, const void *object) {
    if (!object) {
        throw_error(env, call, errno);
    }
    return handle(object);
}

bool readable(int fd, int timeout_ms) {
    struct pollfd input = {.fd = fd, .events = POLLIN};
    return poll(&input, 1, timeout_ms) > 0;
}
