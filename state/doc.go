// Package state stores the cluster's records in go-memdb, behind raft.
//
// # Reading
//
// Most programs need only a [Snapshot], which a server or a simulated cluster
// hands out. It never changes and costs nothing to take. Its [View] looks
// records up by key, and it lists them in order. A [Topic] names a part of the
// state, to ask when that last changed or to wait until it does.
//
// # Writing
//
// A [Writer] applies each [Command] to a private fork of a snapshot, which is
// also how a test builds a state by hand. It seals the commands into a [Batch]:
// the bytes of one raft entry, with the state that follows it. The [Store] is
// raft's state machine. It publishes each committed entry as a new snapshot, and
// wakes those who wait on what the entry changed.
//
// Commands are decisions already made. Applying one validates nothing, cannot
// fail, and consults only the state, so that any release replays a log to the
// same result.
//
// Each change has its own index, one above the last. These are the indexes on
// records and in blocking queries; raft's own are not seen outside raft.
package state
