// Package scheduler turns one evaluation into a plan: it asks the reconciler
// what must change, and finds the best node for each new allocation.
//
// It has no clock and does no I/O. Given the same input, nodes and IDs, it
// makes the same plan.
//
// # Extending it
//
// To add rules of your own, write a [Plugin], and give it to a server or to a
// simulated cluster.
//
// # Calling it
//
// Package sim drives the whole engine, and is the easiest way to test what the
// scheduler does. To call it directly, as the example does:
//
//  1. Make a [Fleet] of a snapshot's nodes.
//  2. [Gather] the [Input] for a job, and set its Now and NewID.
//  3. Call [Fleet.Schedule]. The [Result] has the plan, and what found no node.
//
// A leader then has package plan verify the plan, and ends the evaluation with a
// [Round]. The fleet's other methods are trials that change nothing:
// [Fleet.Diagnose] explains a failure, [Fleet.TryVacating] rehearses
// maintenance, and [Fleet.Rebalance] looks for better places.
package scheduler
