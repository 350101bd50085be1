// Package structs holds drover's records: jobs, nodes, allocations,
// evaluations and plans, with their defaults and their validation.
//
// A record that a server returns is shared and must not be changed. To edit a
// job, work on [Job.Copy].
//
// Field names are part of the stored format and of the RPC protocol: fields
// may be added, but not renamed.
package structs
