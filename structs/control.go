package structs

import (
	"io"
	"time"
)

// This file holds what an operator asks of a running allocation, and its node's answers.

// Command is a program to run beside a task.
type Command struct {
	Args []string // the program, and then its arguments
	TTY  bool     // give it a terminal, whose output all goes to Stdout
}

// Streams connects a [Command] to its caller. Any of them may be nil.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Resize         <-chan TerminalSize
}

// TerminalSize is in characters.
type TerminalSize struct {
	Width, Height int
}

// TaskUsage is what a task's processes use at a moment.
type TaskUsage struct {
	Time time.Time
	// The percentages are of one core, since the measurement before.
	UserPercent, SystemPercent float64
	CPU                        float64 // the two together, in MHz
	ThrottledTime              time.Duration
	MemoryBytes                uint64 // resident, without the cache
	CacheBytes                 uint64
	SwapBytes                  uint64
}

// ReconcileRequest has a node compare what it runs with what the server believes.
type ReconcileRequest struct {
	// AllocIDs, if any, are the only ones compared, and each gets an answer even
	// if neither side knows it. Otherwise all that either side knows are compared.
	AllocIDs []string
	DryRun   bool // change nothing
}

// Finding is the result of comparing the two accounts of an allocation.
type Finding struct {
	AllocID string
	Name    string // empty if neither side has its job
	Verdict Verdict
	Server  string // what the server believes, in words
	Node    string // what the node has
	Action  string // what is done about it, or would be; empty if nothing
}

// Verdict classifies a [Finding].
type Verdict string

// The verdicts.
const (
	VerdictAgreed  Verdict = "agreed"
	VerdictOrphan  Verdict = "orphan"  // it runs, and the server does not want it; it is stopped
	VerdictMissing Verdict = "missing" // the server believes that it runs, and the node has no trace of it; it is reported lost
	VerdictStale   Verdict = "stale"   // one side is behind, and is brought up to date
	VerdictUnknown Verdict = "unknown" // neither side knows it
)

// NodeMeta is a node's metadata, and where it comes from.
type NodeMeta struct {
	Effective map[string]string  // what jobs see: Static, changed by Dynamic
	Static    map[string]string  // from the agent's configuration
	Dynamic   map[string]*string // set while it runs; nil hides a static key
}
