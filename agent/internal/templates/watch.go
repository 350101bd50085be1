package templates

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/internal/taskfs"
	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

const (
	// lookupFile is a kind of lookup that the node answers itself.
	lookupFile structs.LookupKind = "file"
	pollFile                      = 2 * time.Second
	// pace is the least time between two queries of a watch. It spares a busy
	// server, and one that answers without blocking.
	pace = 100 * time.Millisecond
	// patience is how long a first answer may take before that is noted.
	patience = 10 * time.Second
	// maxTroubles bounds the notes of one outage, whose errors may all differ.
	maxTroubles = 3
)

// answer is what a watch last learnt.
type answer struct {
	structs.Found
	file    *string // nil if there is none
	refusal string  // why the lookup cannot be answered, as it is put
}

// versions tells which answer was seen to each lookup. 0 means none.
type versions map[structs.Lookup]uint64

type watch struct {
	stop    context.CancelFunc
	answer  answer
	version uint64
	trouble string // why the server is not answering, from when that began
}

// watches keeps one goroutine for each thing that a set's templates read. Each stores its
// latest answer under mu and signals news, so a rendering reads without ever waiting.
type watches struct {
	lookup func(context.Context, structs.Lookup, structs.Wait) (structs.Found, uint64, error)
	disk   taskfs.FS
	news   chan struct{}

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	all   map[structs.Lookup]*watch
	files int    // how many of them are of files
	clock uint64 // the latest version
}

func newWatches(config Config, disk taskfs.FS) *watches {
	ws := &watches{lookup: config.Lookup, disk: disk, news: make(chan struct{}, 1), all: map[structs.Lookup]*watch{}}
	ws.ctx, ws.cancel = context.WithCancel(context.Background())
	return ws
}

func (ws *watches) close() {
	ws.mu.Lock()
	ws.cancel()
	ws.mu.Unlock()
	ws.running.Wait()
}

// get returns the latest answer and its version, and starts a watch if there is none.
func (ws *watches) get(q structs.Lookup) (answer, uint64, error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w, ok := ws.all[q]; ok {
		return w.answer, w.version, nil
	}
	follow := ws.followServer
	switch {
	case ws.ctx.Err() != nil:
		return answer{}, 0, ErrClosed
	case len(ws.all) >= maxWatches:
		return answer{}, 0, limitf("the task's templates make more than %d different lookups", maxWatches)
	case q.Kind == lookupFile && ws.files >= maxWatchedFiles:
		return answer{}, 0, limitf("the task's templates read more than %d files", maxWatchedFiles)
	case q.Kind == lookupFile:
		ws.files++
		follow = ws.followFile
	}
	ctx, stop := context.WithCancel(ws.ctx)
	w := &watch{stop: stop}
	ws.all[q] = w
	ws.running.Go(func() { follow(ctx, q, w) })
	return answer{}, 0, nil
}

func (ws *watches) followServer(ctx context.Context, q structs.Lookup, w *watch) {
	slow := time.AfterFunc(patience, func() { ws.complain(w, "it has not answered") })
	defer slow.Stop()
	var retry backoff.Backoff
	var after uint64
	for {
		asked := time.Now()
		found, index, err := ws.lookup(ctx, q, structs.Wait{After: after})
		slow.Stop()
		pause := pace - time.Since(asked)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil && found.Refusal != "": // A policy may yet allow it.
			ws.publish(w, answer{refusal: found.Refusal})
			pause, after = retry.Next(), 0
		case err == nil:
			ws.publish(w, answer{Found: found})
			retry, after = backoff.Backoff{}, max(index, 1)
		case errors.Is(err, structs.ErrInvalid):
			ws.publish(w, answer{refusal: err.Error()})
			return
		default:
			ws.complain(w, err.Error())
			pause, after = retry.Next(), 0 // the next server may count differently
		}
		if !backoff.Sleep(ctx, pause) {
			return
		}
	}
}

func (ws *watches) followFile(ctx context.Context, q structs.Lookup, w *watch) {
	for failing := true; ; {
		data, _, err := ws.disk.ReadFile(q.Name, maxFileBytes)
		switch {
		case err == nil:
			ws.publish(w, answer{file: new(string(data))})
		case errors.Is(err, fs.ErrNotExist):
			ws.publish(w, answer{})
		case failing: // one failure after a success may be a file caught as it was replaced
			ws.publish(w, answer{refusal: err.Error()})
		}
		failing = err != nil
		if !backoff.Sleep(ctx, pollFile) {
			return
		}
	}
}

func (ws *watches) publish(w *watch, a answer) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w.version == 0 || !reflect.DeepEqual(w.answer, a) {
		ws.clock++
		w.answer, w.version = a, ws.clock
	} else if w.trouble == "" {
		return
	}
	w.trouble = ""
	ws.announce()
}

func (ws *watches) complain(w *watch, trouble string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w.trouble != "" {
		return
	}
	w.trouble = trouble
	ws.announce()
}

func (ws *watches) announce() {
	select {
	case ws.news <- struct{}{}:
	default:
	}
}

// changedSince reports whether any of the lookups has an answer other than that seen.
func (ws *watches) changedSince(seen versions) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for q, version := range seen {
		if w, ok := ws.all[q]; ok && w.version != version {
			return true
		}
	}
	return false
}

// catchUp marks the latest answers as seen.
func (ws *watches) catchUp(seen versions) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for q := range seen {
		if w, ok := ws.all[q]; ok {
			seen[q] = w.version
		}
	}
}

func (ws *watches) keepOnly(read versions) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for q, w := range ws.all {
		if _, ok := read[q]; ok {
			continue
		}
		w.stop()
		delete(ws.all, q)
		if q.Kind == lookupFile {
			ws.files--
		}
	}
}

// troubles lists why the server is not answering.
func (ws *watches) troubles() []string {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	var troubles []string
	for _, w := range ws.all {
		if w.trouble != "" {
			troubles = append(troubles, w.trouble)
		}
	}
	slices.Sort(troubles)
	troubles = slices.Compact(troubles)
	return troubles[:min(len(troubles), maxTroubles)]
}
