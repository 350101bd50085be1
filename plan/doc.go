// Package plan puts a leader's writes in order.
//
// A scheduler works from a state that may since have moved on. [Verify] checks
// its plan against all that is ahead of it, and keeps the changes that still
// hold. The [Queue] takes those, like any other write, and gathers them into
// batches, each of which becomes one raft entry:
//
//	verdict := plan.Verify(queue.State(), result.Plan)
//	queue.Add(now, state.ApplyPlan{Plan: verdict.Accepted})
//	batch := queue.Next() // to give to raft
//
// Nothing here has a clock or does I/O. Packages server and sim drive it, and
// an embedder that uses either has no need to call it.
package plan
