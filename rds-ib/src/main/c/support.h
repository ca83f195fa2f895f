/* What every file of libdisni shares. */
#ifndef RDS4J_SUPPORT_H
#define RDS4J_SUPPORT_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <jni.h>
#include <netinet/in.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define UNUSED __attribute__((unused))

/* Defines a native method of DiSNI's NativeDispatcher. Its Java name starts with an underscore. */
#define DISNI(type, name, ...)                                                                                         \
    JNIEXPORT type JNICALL Java_com_ibm_disni_verbs_impl_NativeDispatcher__1##name(UNUSED JNIEnv *env,                 \
                                                                                   UNUSED jobject self, ##__VA_ARGS__)

/* Defines a native method of our own class Natives. */
#define NATIVE(type, name, ...)                                                                                        \
    JNIEXPORT type JNICALL Java_io_rds4j_ib_disni_jni_Natives_##name(UNUSED JNIEnv *env, UNUSED jclass self,           \
                                                                     ##__VA_ARGS__)

/* Java holds every native object as its address. */
static inline void *pointer(jlong address) {
    return (void *)(uintptr_t)address;
}

static inline jlong handle(const void *object) {
    return (jlong)(uintptr_t)object;
}

/* Copies text as ASCII, since a translated message need not be the modified UTF-8 that JNI demands. */
const char *plain_text(char *out, size_t size, const char *text);

/* Throws a NativeException that names the call and the errno. */
void throw_error(JNIEnv *env, const char *call, int error);

/* Throws unless the result is 0. A failed call returns either the errno, or -1 with errno set. */
void check(JNIEnv *env, const char *call, int result);

/* Returns the object's handle, or throws with errno if there is no object. */
jlong check_object(JNIEnv *env, const char *call, const void *object);

/* Waits for input. A negative timeout never ends. */
bool readable(int fd, int timeout_ms);

/* Copies the values of an array, which has room for them, out to Java. */
#define STORE_LONGS(env, out, values) (*env)->SetLongArrayRegion(env, out, 0, sizeof values / sizeof *values, values)

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Makes a socket address from an IP address of 4 or 16 bytes. */
union address to_address(JNIEnv *env, jbyteArray ip, jint scope, jint port);

/* Describes a queue pair whose requests each have one buffer. */
struct ibv_qp_init_attr queue_pair_attributes(enum ibv_qp_type type, struct ibv_cq *sends, struct ibv_cq *receives,
                                              jint send_depth, jint receive_depth, jint inline_bytes);

/* Parameters for connect and accept. The READs are those that this side serves, and issues, at once. */
struct rdma_conn_param connection_parameters(jint retries, jint rnr_retries, jint reads_in, jint reads_out,
                                             const void *data, uint8_t length);

#endif
