package structs

import "time"

// FallbackPolicy keeps a group's updates on their nodes, each of which goes back
// to the version that last worked there if the new one is not ready in time.
type FallbackPolicy struct {
	ReadyWithin time.Duration // 0 means 2 minutes
}

// FallbackVerdict is what a node has made of an allocation's version.
type FallbackVerdict string

// The verdicts. FallbackProbing may become any other, and FallbackStranded may
// yet become FallbackReady. The other two are final.
const (
	FallbackProbing  FallbackVerdict = "probing"  // it has yet to be ready, and still has time
	FallbackReady    FallbackVerdict = "ready"    // it is now the last known good
	FallbackRestored FallbackVerdict = "restored" // it failed, and the last known good runs in its place
	FallbackStranded FallbackVerdict = "stranded" // it failed, and there is no good version on the node
)

// FallbackStatus is a node's account of an allocation whose group has a [FallbackPolicy].
type FallbackStatus struct {
	Verdict        FallbackVerdict // on the allocation's own version
	RunningVersion uint64          // of the job
	FailedVersion  uint64          // if the verdict is FallbackRestored or FallbackStranded
	Reason         string          // why it is not, or was not, ready: one word, such as "ChecksFailing"
	Message        string          // more on that, for people
}

// Fallback is the part that an allocation has in its group's [FallbackPolicy].
type Fallback struct {
	FallbackStatus

	// Reserved says that the allocation took the place of Previous on its node, and
	// until the verdict holds room for either: its Size is the larger of these two,
	// and [Claims.Spare] has the ports, cores and devices of the one before.
	Reserved   bool
	Own, Spare Size // what it needs itself, and what the one before needed
}

// FellBack reports whether the allocation's node runs an earlier version in place of its own.
func (a *Allocation) FellBack() bool {
	return a.Fallback != nil && a.Fallback.Verdict == FallbackRestored
}
