// Package replica is one server's copy of the log, and its place among its peers. Package
// server opens a [Replica] on its store, and commits through an [Office] while it leads.
//
// Its files fall into three groups:
//
//   - Storage: storage.go opens the data folder (data_dir.go), raft's log (disk_log.go and
//     log_*.go) and its snapshots (disk_snapshots.go). Much of it adds the checksums and the
//     handling of a full or damaged disk that raft and raft-wal lack. faults.go keeps a server
//     with a bad disk from leading, and recover.go makes a cluster of one surviving folder.
//   - Membership: servers swap their statuses (contact.go, directory.go) and keys (keys.go)
//     over RPC (peers.go). From those, one founds the cluster (founding.go), and the
//     leader adds and removes the others (autopilot.go, members.go).
//   - Leadership: leadership.go tracks who leads, office.go is what only the leader may do,
//     and transport.go carries raft's messages over the RPC port.
package replica
