// Package reconcile decides what must change for a job's allocations to match
// the job, and gives each change its reason. Where a new allocation goes is
// left to package scheduler.
//
// [Reconcile] is a pure function of an [Input]: the job, its allocations, the
// nodes and the time. [Explain] takes the same input, and says what is left
// undone and why.
//
// # How it works
//
// Each group has slots: numbers from 0 up to its count in a service or batch
// job, and the nodes that suit it in a system or sysbatch job. Its allocations
// are first sorted (sort.go) into holders, which fill a slot, leavers, which
// have given one up, and history. Then one of two reconcilers (count.go and
// per_node.go) leaves each slot one holder of the right version, as far as the
// rollout, the disruption budget and the reschedule policy allow.
//
// The scripts in testdata show its behaviour case by case.
package reconcile
