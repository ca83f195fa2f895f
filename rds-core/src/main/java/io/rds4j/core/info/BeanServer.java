package io.rds4j.core.info;

import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts nodes in the platform's MBean server. It cannot be loaded without {@code java.management}. Thread-safe. */
final class BeanServer {
    private static final Logger LOG = LoggerFactory.getLogger(BeanServer.class);

    private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    private final Attributes attributes = new Attributes();
    private final AtomicLong lastId = new AtomicLong();

    private BeanServer() throws JMException {}

    /** Starts JMX, which is slow the first time. Returns null if that fails. */
    static @Nullable BeanServer open() {
        try {
            return new BeanServer();
        } catch (JMException | RuntimeException | LinkageError failure) {
            LOG.warn("Cannot start JMX, so 'rds info' will not see this process's nodes", failure);
            return null;
        }
    }

    /** Registers a node, and returns the action that unregisters it. A failure is only logged. */
    Runnable register(NodeView view) {
        String prefix =
                "io.rds4j:type=Node,name=" + ObjectName.quote(view.node().name()) + ",id=";
        while (true) {
            try {
                ObjectName name = new ObjectName(prefix + lastId.incrementAndGet());
                server.registerMBean(new NodeBean(attributes, view), name);
                return () -> unregister(name);
            } catch (InstanceAlreadyExistsException taken) {
                LOG.trace("A copy of rds4j in another class loader has this id", taken);
            } catch (JMException | RuntimeException failure) {
                LOG.warn("Cannot register {} with JMX, so 'rds info' will not see it", view.node(), failure);
                return () -> {};
            }
        }
    }

    private void unregister(ObjectName name) {
        try {
            server.unregisterMBean(name);
        } catch (JMException | RuntimeException failure) {
            LOG.debug("Cannot remove {} from JMX", name, failure);
        }
    }
}
