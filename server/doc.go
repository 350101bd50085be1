// Package server is drover's embeddable server. It keeps the cluster's state in raft,
// schedules jobs, watches nodes, and optionally serves RPC. It reads no environment
// and has no global state, so a process may run several.
//
// Start with [New]: the zero [Config] gives a server that runs in memory. Describe a job
// with package structs, or read one with package jobspec, and call [Server.SubmitJob].
// A server runs no tasks itself: package agent is a node that does. Package client
// has the same calls, with the same signatures, over the network.
//
// # Writes
//
// Any server of a cluster takes any write, and passes it to the leader. A write returns
// once it is durable on a majority and visible to readers, most with a [structs.Receipt].
// The scheduling that it calls for follows: see [Server.AwaitEvaluation].
//
// # Queries
//
// A query takes a [structs.Wait], and returns its answer with an index. The zero Wait
// answers at once, and shows every write so far. To follow a change, give the
// last index as Wait.After: the query then blocks until there is a newer answer.
// [Server.Read] returns the whole state, for questions that no query answers.
//
// The records that a server returns are the ones that it stores, not copies. They never
// change, so they are safe to keep and to share, but the caller must not change them
// or anything that they point to. [structs.Job.Copy] gives a job to edit.
//
// # Errors
//
// Test an error's kind with [errors.Is], against the constants of [structs.ErrorKind].
// A write whose context ends first, or that fails with [structs.ErrUnavailable], may
// yet take effect. One that fails with [structs.ErrOverloaded] has had none: see [Limits].
//
// # Nodes
//
// Any program can be a node, and run allocations in its own way. It needs four calls:
// [Server.RegisterNode], [Server.Heartbeat], [Server.AssignedAllocations] and
// [Server.ReportAllocations]. The other calls that take a [structs.NodeAuth] add
// volumes, templates, workload tokens, and logs and commands.
package server
