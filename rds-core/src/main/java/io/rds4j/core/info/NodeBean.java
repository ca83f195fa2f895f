package io.rds4j.core.info;

import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.MBeanException;
import javax.management.MBeanInfo;
import javax.management.ReflectionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node in JMX, read-only. To a client it is an MXBean. It has no Java interface, because JMX can call one only in a
 * package that is exported to everyone.
 */
final class NodeBean implements DynamicMBean {
    private static final Logger LOG = LoggerFactory.getLogger(NodeBean.class);

    private final Attributes attributes;
    private final NodeView view;

    NodeBean(Attributes attributes, NodeView view) {
        this.attributes = attributes;
        this.view = view;
    }

    @Override
    public MBeanInfo getMBeanInfo() {
        return attributes.info;
    }

    @Override
    public Object getAttribute(String name) throws AttributeNotFoundException, MBeanException {
        return attributes.read(view, name);
    }

    @Override
    public AttributeList getAttributes(String[] names) {
        AttributeList found = new AttributeList();
        for (String name : names) {
            try {
                found.add(new Attribute(name, getAttribute(name)));
            } catch (AttributeNotFoundException | MBeanException failure) {
                LOG.debug("Leaving out an attribute, as JMX requires", failure);
            }
        }
        return found;
    }

    @Override
    public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
        throw new AttributeNotFoundException("a node's attributes are read-only");
    }

    @Override
    public AttributeList setAttributes(AttributeList wanted) {
        return new AttributeList();
    }

    @Override
    public Object invoke(String operation, Object[] arguments, String[] signature) throws ReflectionException {
        throw new ReflectionException(new NoSuchMethodException(operation), "a node has no operations");
    }
}
