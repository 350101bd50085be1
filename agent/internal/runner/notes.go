package runner

import (
	"slices"
	"sync"

	"github.com/drover-sched/drover/structs"
)

// maxNoted is how many of a run's notes are remembered.
const maxNoted = 8

// noteFromDriver implements [driver.Task.Note].
func (t *task) noteFromDriver(message string) {
	t.change(func(p *progress) {
		t.addEvent(structs.TaskEvent{Type: eventDriver, Message: message})
		p.Noted = withLatest(p.Noted, shorten(message, maxMessageBytes), maxNoted)
	})
}

// skipping passes over the one repeat of each note that an earlier agent recorded.
func skipping(noted []string, note func(string)) func(string) {
	var mu sync.Mutex
	noted = slices.Clone(noted)
	return func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if at := slices.Index(noted, shorten(message, maxMessageBytes)); at >= 0 {
			noted = slices.Delete(noted, at, at+1)
		} else {
			note(message)
		}
	}
}
