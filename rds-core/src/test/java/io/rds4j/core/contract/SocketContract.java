package io.rds4j.core.contract;

import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.core.testing.Rig;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * What a socket promises on every transport. Each topic is an interface of tests, and each test gets fresh {@link Ends}.
 * A transport between two nodes extends {@link RemoteSocketContract}, which adds to this suite.
 */
public abstract class SocketContract
        implements BindingContract,
                TransferContract,
                ReceivingContract,
                WaitingContract,
                CongestionContract,
                ServingContract,
                ReceiptContract,
                SelectorContract,
                PollContract,
                ClaimContract,
                ReadyContract,
                ClosingContract,
                RegionContract,
                OperationContract,
                RemoteBufferContract,
                RefusalContract {
    @RegisterExtension
    final Rig rig = new Rig();

    @RegisterExtension
    final ParameterResolver ends = new ParameterResolver() {
        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == Ends.class;
        }

        @Override
        public Ends resolveParameter(ParameterContext parameter, ExtensionContext context) {
            try {
                return new Ends(SocketContract.this);
            } catch (RdsException failure) {
                throw new AssertionError("the test's nodes did not open", failure);
            }
        }
    };

    /** Returns a new builder with the transport under test and one address, whose node port is 0. */
    protected abstract RdsNode.Builder newNode();

    /** Returns whether the sending and receiving sockets are on one node. */
    protected boolean isOneNode() {
        return false;
    }

    /** Returns whether a kernel's device moves the bytes, unseen by the nodes. */
    protected boolean hasKernelDevice() {
        return false;
    }

    /** Scales a count of datagrams or rounds. A slow machine returns less, such as a tenth. */
    protected int volume(int usual) {
        return usual;
    }
}
