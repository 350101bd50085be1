//go:build linux || darwin

package shim

import (
	"slices"
	"sync"
)

// maxNotes is how many notes are kept while no agent listens.
const maxNotes = 8

// notebook keeps each note until an agent has sent a receipt for it. That a note was
// written to a connection proves nothing, as the agent may have been on its way out.
type notebook struct {
	mu      sync.Mutex
	unheard []string
	added   chan struct{} // closed, and replaced, at each new note
}

func newNotebook() *notebook { return &notebook{added: make(chan struct{})} }

func (n *notebook) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.unheard) < maxNotes && !slices.Contains(n.unheard, text) {
		n.unheard = append(n.unheard, text)
		close(n.added)
		n.added = make(chan struct{})
	}
}

// read returns the unheard notes, and a channel that is closed when there are more.
func (n *notebook) read() (unheard []string, added <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.unheard), n.added
}

func (n *notebook) strike(heard []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.unheard = without(n.unheard, heard)
}

func without(notes, others []string) []string {
	return slices.DeleteFunc(notes, func(text string) bool { return slices.Contains(others, text) })
}
