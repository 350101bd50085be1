package templates

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Change says which files were written, and what is to be done to the task. A
// restart comes with no signals or scripts, as it makes them needless.
type Change struct {
	Restart bool
	Signals []string // each once
	Scripts []structs.ChangeScript
	Files   []string // destinations, as the templates give them
}

// changes gathers the templates that are written while a splay passes.
type changes struct {
	targets []*target
	due     time.Time // when to report them; zero if there are none
}

func (c *changes) add(t *target) {
	if slices.Contains(c.targets, t) {
		return
	}
	c.targets = append(c.targets, t)
	due := time.Now()
	if t.Splay > 0 && t.ChangeMode != "noop" {
		due = due.Add(rand.N(t.Splay))
	}
	if due.After(c.due) {
		c.due = due
	}
}

// take reports the changes in the order of all the templates, and forgets them.
func (c *changes) take(all []*target) Change {
	var change Change
	for _, t := range all {
		if !slices.Contains(c.targets, t) {
			continue
		}
		change.Files = append(change.Files, t.Destination)
		switch t.ChangeMode {
		case "restart", "":
			change.Restart = true
		case "signal":
			if !slices.Contains(change.Signals, t.ChangeSignal) {
				change.Signals = append(change.Signals, t.ChangeSignal)
			}
		case "script":
			if t.ChangeScript != nil {
				change.Scripts = append(change.Scripts, *t.ChangeScript)
			}
		}
	}
	if change.Restart {
		change.Signals, change.Scripts = nil, nil
	}
	*c = changes{}
	return change
}
