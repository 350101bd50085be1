// Package structs holds drover's records, with their defaults and their
// validation, and the requests and answers of its API.
//
// Start with [Job], which is what a user wants to run: each [Group] of a job
// is a set of tasks that run together. An [Allocation] is one copy of a group on
// one [Node]. Any change that may leave a job's allocations out of line with the
// job creates an [Evaluation], which the scheduler answers with a [Plan]. A
// [Deployment] follows the rollout of one version of a job. A refused request is
// an [*Error].
//
// A record that a server returns is shared and must not be changed. To edit a
// job, work on [Job.Copy].
//
// The server sets each record's times and indexes. An index numbers a change to
// the cluster's state; pass one as the After of a [Wait] to see only later changes.
//
// Field names are part of the stored format and of the RPC protocol: fields
// may be added, but not renamed.
package structs
