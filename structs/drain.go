package structs

import "time"

// DrainOptions qualifies a drain. The zero value waits as long as it takes.
type DrainOptions struct {
	// Deadline is how long until all that is left is stopped. 0 means never,
	// and a negative one means at once.
	Deadline time.Duration
	// IgnoreSystem leaves system jobs running.
	IgnoreSystem bool
	// Meta is kept with the drain, for people to read.
	Meta map[string]string
}

// DrainStatus is how far a drain has come.
type DrainStatus string

// The statuses of a drain.
const (
	DrainActive   DrainStatus = "draining" // work is being moved off
	DrainComplete DrainStatus = "complete" // all has exited, or the deadline has passed
	DrainCanceled DrainStatus = "canceled" // an operator called it off
)

// Drain moves all work off a node.
type Drain struct {
	DrainOptions
	Status     DrainStatus // how far it has come
	StartTime  time.Time   // when it began
	ModifyTime time.Time   // when it last changed
	ForceTime  time.Time   // when the deadline passes; zero if there is none
}

// Draining reports whether the node, which may be nil, is being drained.
func (n *Node) Draining() bool { return n != nil && n.Drain != nil && n.Drain.Status == DrainActive }

// Validate returns an error of kind [ErrInvalid] if the options are too large to keep.
func (o *DrainOptions) Validate() error {
	var c checker
	c.fits("meta", o.Meta, maxMetaBytes)
	return c.verdict("drain", "")
}
