//go:build linux || darwin

package shim

import (
	"slices"
	"sync"
)

// maxNotes is how many of the latest notes a shim keeps.
const maxNotes = 8

// notebook keeps a run's notes for every agent that watches it. That one agent was
// sent a note proves nothing, as it may have been on its way out.
type notebook struct {
	mu    sync.Mutex
	notes []string
	added chan struct{} // closed, and replaced, at each new note
}

func newNotebook() *notebook { return &notebook{added: make(chan struct{})} }

func (n *notebook) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.notes, text) {
		n.notes = withLatest(n.notes, text)
		close(n.added)
		n.added = make(chan struct{})
	}
}

// read returns the notes, and a channel that is closed when there are more.
func (n *notebook) read() (notes []string, added <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.notes, n.added
}

// withLatest makes a new list, as readers may hold the old one.
func withLatest(notes []string, text string) []string {
	return slices.Concat(notes[max(0, len(notes)-maxNotes+1):], []string{text})
}
