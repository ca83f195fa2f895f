/**
 * Copies files to and from an NFS server over RDMA. {@code Nfs3} declares the procedures with XDR codecs, and {@link
 * io.rds4j.samples.nfs.NfsClient} calls them. File data is {@code bulk}, so the server moves it straight to and from the
 * client's buffers.
 */
package io.rds4j.samples.nfs;
