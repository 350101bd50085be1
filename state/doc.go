// Package state stores the cluster's records in go-memdb, behind raft.
//
// A [Writer] applies commands to a private fork of the state, and seals them
// into a [Batch]: the bytes of one raft entry, with the state that follows it.
// The [Store] is raft's state machine. It publishes each committed entry as an
// immutable [Snapshot], and wakes those who wait on what the entry changed.
//
// Commands are decisions already made. Applying one cannot fail, and consults
// nothing but the state, so that any release replays a log to the same result.
//
// Each change has its own index, one above the last. These are the indexes on
// records and in blocking queries; raft's own are not seen outside raft.
package state
