// Package eval_broker queues the evaluations that are open: ready to run,
// delayed until a time, or blocked until the cluster changes.
//
// A [Broker] is an index of the state, and holds nothing that a new one cannot
// recover by being shown each open evaluation. It has no clock and no
// goroutine. Its caller:
//
//  1. Shows it every change to an evaluation, with [Broker.Track].
//  2. Takes a [Delivery] with [Broker.Dequeue], schedules that job, tracks what
//     became of the evaluations, and ends with [Broker.Ack] or [Broker.Nack].
//  3. Tells it what may help the blocked ones, such as [Broker.NodeOpened].
//  4. Calls [Broker.Tick] at the time that [Broker.NextTick] gives.
//
// Packages server and sim do all this, and an embedder that uses either has no
// need to.
package eval_broker
