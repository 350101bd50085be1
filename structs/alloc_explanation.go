package structs

import "time"

// AllocExplanation says why an allocation is on its node, and why it stopped.
type AllocExplanation struct {
	ID, Name string // of the allocation
	Job      JobKey // that it belongs to
	Summary  string // the whole, in a sentence or two
	Placed   []Link // how it came to its node
	Stopped  []Link // none while it is live
}

// Link is one step in an allocation's history. Those that follow it lead back to its cause.
type Link struct {
	Kind LinkKind  // for programs to act on
	Text string    // for people
	ID   string    // of the evaluation, allocation or node, or the name of the window, if there is one
	Time time.Time // zero if it is not known
	Gone bool      // the record has been garbage-collected, so no more can be said
}

// LinkKind is a kind of [Link].
type LinkKind string

// The kinds of link.
const (
	LinkEvaluation LinkKind = "evaluation" // that made the decision
	LinkReplaced   LinkKind = "replaced"   // the allocation before it
	LinkSuccessor  LinkKind = "successor"  // the one after it
	LinkRule       LinkKind = "rule"       // a constraint, an affinity or a spread
	LinkScore      LinkKind = "score"      // how well the node suited it
	LinkEvicted    LinkKind = "evicted"    // what was preempted to make room for it
	LinkOverride   LinkKind = "override"   // of its disruption budget

	// These are root causes.
	LinkJobVersion LinkKind = "job-version"
	LinkNodeLost   LinkKind = "node-lost" // its node went down, or was purged
	LinkReconnect  LinkKind = "reconnect" // a disconnected node came back
	LinkDrain      LinkKind = "drain"     // its node was drained
	LinkWindow     LinkKind = "window"    // its node went into maintenance
	LinkRebalance  LinkKind = "rebalance" // a rebalance moved it
	LinkRequest    LinkKind = "request"   // somebody stopped that allocation
	LinkPreempted  LinkKind = "preempted" // more important work needed its room
	LinkTaskExit   LinkKind = "task-exit" // a task failed or exited
	LinkGang       LinkKind = "gang"      // its gang could not be whole
	LinkOverran    LinkKind = "overran"   // it passed its max_run_duration
)
