package structs

// ReconcileRequest has a node compare what it runs with what the server believes.
type ReconcileRequest struct {
	// AllocIDs, if any, are the only ones compared, and each gets an answer even
	// if neither side knows it. Otherwise all that either side knows are compared.
	AllocIDs []string
	DryRun   bool // change nothing
}

// Finding is the result of comparing the two accounts of an allocation.
type Finding struct {
	AllocID string  // that was compared
	Name    string  // empty if neither side has its job
	Verdict Verdict // how the two accounts differ
	Server  string  // what the server believes, in words
	Node    string  // what the node has
	Action  string  // what is done about it, or would be; empty if nothing
}

// Verdict classifies a [Finding].
type Verdict string

// The verdicts.
const (
	VerdictAgreed  Verdict = "agreed"  // the two accounts match
	VerdictOrphan  Verdict = "orphan"  // it runs, and the server does not want it; it is stopped
	VerdictMissing Verdict = "missing" // the server believes that it runs, and the node has no trace of it; it is reported lost
	VerdictStale   Verdict = "stale"   // one side is behind, and is brought up to date
	VerdictUnknown Verdict = "unknown" // neither side knows it
)
