package structs

import (
	"io"
	"io/fs"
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

// NodeCall heads a call to a node. It is all that a server needs in order to
// authorise and route the call, and the node acts on no other method or allocation.
type NodeCall struct {
	Method NodeMethod
	// A method on an allocation needs AllocID, in full, and the server finds its
	// node. Any other needs NodeID, and takes no AllocID.
	AllocID string
	NodeID  string
}

// NodeMethod is something that a node can be asked. Package remote calls each.
type NodeMethod string

// The methods on an allocation.
const (
	MethodLogs      NodeMethod = "Alloc.Logs"
	MethodListFiles NodeMethod = "Alloc.ListFiles"
	MethodStatFile  NodeMethod = "Alloc.StatFile"
	MethodReadFile  NodeMethod = "Alloc.ReadFile"
	MethodExec      NodeMethod = "Alloc.Exec"
	MethodRestart   NodeMethod = "Alloc.Restart"
	MethodSignal    NodeMethod = "Alloc.Signal"
	MethodChecks    NodeMethod = "Alloc.Checks"
	MethodUsage     NodeMethod = "Alloc.Usage"
)

// The methods on a node as a whole.
const (
	MethodHostUsage NodeMethod = "Node.Usage"
	MethodMeta      NodeMethod = "Node.Meta"
	MethodSetMeta   NodeMethod = "Node.SetMeta"
	MethodReconcile NodeMethod = "Node.Reconcile"
)

// Validate checks that the method is known, and is given the subject that it acts on.
func (c NodeCall) Validate() error {
	switch c.Method {
	case MethodLogs, MethodListFiles, MethodStatFile, MethodReadFile, MethodExec, MethodRestart, MethodSignal, MethodChecks, MethodUsage:
		if c.AllocID == "" {
			return ErrInvalid.Withf("%s needs an allocation's ID", c.Method)
		}
	case MethodHostUsage, MethodMeta, MethodSetMeta, MethodReconcile:
		if c.NodeID == "" || c.AllocID != "" {
			return ErrInvalid.Withf("%s needs a node's ID, and takes no allocation's", c.Method)
		}
	default:
		return ErrInvalid.Withf("nodes have no method %.80q; the caller may be a newer release", c.Method)
	}
	return nil
}

// LogStream is one of a task's two outputs.
type LogStream string

// The streams.
const (
	Stdout LogStream = "stdout"
	Stderr LogStream = "stderr"
)

// LogRequest asks for a task's output.
type LogRequest struct {
	Task   string
	Stream LogStream // empty means Stdout
	// Offset skips that many of the bytes that are kept or, with FromEnd, all but that many.
	Offset  int64
	FromEnd bool
	// Follow waits for more output, across restarts, until the task is dead for good.
	Follow bool
}

// FileRequest asks for the content of a file in an allocation's folder.
type FileRequest struct {
	Path string // from that folder, with slashes
	// Offset skips that many bytes or, with FromEnd, all but that many.
	Offset  int64
	FromEnd bool
	Limit   int64 // the most bytes to read; 0 means no limit
	// Follow waits for more, until the file is deleted or every task is dead for
	// good. A file that is cut short or replaced is read again from its start.
	Follow bool
}

// FileInfo describes an entry of an allocation's folder.
type FileInfo struct {
	Name        string
	Size        int64
	Mode        fs.FileMode
	ModTime     time.Time
	ContentType string // guessed from the content; empty in a listing
}

// HostUsage is what is in use on a node's machine, by tasks or otherwise.
type HostUsage struct {
	Time   time.Time
	Uptime time.Duration
	CPU    float64 // in MHz
	Cores  []CoreUsage
	Memory MemoryUsage
	Disk   DiskUsage // of the one that holds the allocations' folders
}

// CoreUsage is how a core spends its time, in percent.
type CoreUsage struct {
	Name               string
	User, System, Idle float64
}

// MemoryUsage is in bytes. Available counts the cache that could be given up, and Free does not.
type MemoryUsage struct {
	Total, Used, Available, Free uint64
}

// DiskUsage describes a file system.
type DiskUsage struct {
	Device, Mountpoint    string
	Size, Used, Available uint64 // in bytes
	InodesUsedPercent     float64
}
