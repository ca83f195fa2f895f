# shellcheck shell=sh
# How the rds command starts its JVM, from a checkout and from the archive. JAVA_HOME picks the JVM, and JAVA_OPTS adds options.

die() {
    printf 'rds: %s\n' "$*" >&2
    exit 1
}

find_java() {
    if [ -n "${JAVA_HOME-}" ]; then
        java=$JAVA_HOME/bin/java
        [ -x "$java" ] || die "JAVA_HOME is $JAVA_HOME, which has no bin/java"
        refuse_old_java "$java"
    else
        java=$(command -v java) || die "Java 17 or later is needed: put java on the PATH, or set JAVA_HOME"
        refuse_old_java "$(readlink -f "$java" 2>/dev/null)"
    fi
}

# An old JVM would only complain of an option. Reading its release file saves starting it to ask.
refuse_old_java() {
    [ -r "${1%/bin/java}/release" ] || return 0
    while IFS='="' read -r key _ version; do
        case $key=${version%\"} in
            JAVA_VERSION=[1-9] | JAVA_VERSION=[1-9].* | JAVA_VERSION=1[0-6] | JAVA_VERSION=1[0-6].*)
                die "Java 17 or later is needed, and $java is ${version%\"}: set JAVA_HOME to a newer one"
                ;;
        esac
    done <"${1%/bin/java}/release"
}

# Usage: launch CLASS_PATH CLASS [ARGUMENT]...
launch() {
    # DiSNI reads the addresses of direct buffers and loads a native library.
    rdma='--add-exports java.base/sun.nio.ch=ALL-UNNAMED --enable-native-access=ALL-UNNAMED'
    # The JVM's own warnings would otherwise land among the data on standard output.
    logs='-Xlog:disable -Xlog:all=warning:stderr -XX:+DisplayVMOutputToStderr'
    # JAVA_OPTS is split into words, but not matched against file names.
    set -f
    # shellcheck disable=SC2086
    exec "$java" $rdma $logs ${JAVA_OPTS-} -cp "$@"
}
