package io.rds4j.ib.adapter;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A machine named alpha, with no name server. */
final class FakeEnvironment extends HostEnvironment {
    final Map<String, List<InetAddress>> interfaces = new HashMap<>();
    final Map<String, InetAddress> names = new HashMap<>();
    final List<String> lookedUp = new ArrayList<>();
    boolean allowsRelaxed = true;
    String datConf = "";
    int datConfReads;

    @Override
    public boolean allowsRelaxedOrdering() {
        return allowsRelaxed;
    }

    @Override
    public DatConf datConf() {
        datConfReads++;
        return DatConf.parse("dat.conf", datConf);
    }

    @Override
    public List<InetAddress> addressesOf(String networkInterface) {
        return interfaces.getOrDefault(networkInterface, List.of());
    }

    @Override
    public String shortName() {
        return "alpha";
    }

    @Override
    public InetAddress resolve(String hostName) throws UnknownHostException {
        if (hostName.matches("[0-9.]+|\\[.*")) {
            return InetAddress.getByName(hostName);
        }
        lookedUp.add(hostName);
        if (!names.containsKey(hostName)) {
            throw new UnknownHostException(hostName);
        }
        return names.get(hostName);
    }
}
