//go:build linux

package faults

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/anishathalye/porcupine"
)

// version is a variable at one moment. No value is written twice, and "" means that there is none.
type version struct {
	value string
	index uint64 // its ModifyIndex; 0 in the model until an answer has given it
}

type verb string

const (
	read        verb = "read"
	write       verb = "write"
	checkAndSet verb = "cas"
	remove      verb = "delete"
)

// request is an operation on a variable.
type request struct {
	verb     verb
	path     string
	value    string  // empty for a read or a removal
	expected version // of a check-and-set
}

// outcome is what came of one.
type outcome struct {
	version      // that was read or written
	refused bool // by the check of a check-and-set
	unknown bool // it has taken effect, or may at any later time, or never will
}

// variableModel is what one variable would do on one machine.
var variableModel = porcupine.Model{
	Init: func() any { return version{} },
	Step: func(state, input, output any) (bool, any) {
		return step(state.(version), input.(request), output.(outcome))
	},
	DescribeOperation: func(input, output any) string { return fmt.Sprintf("%v: %+v", input, output) },
}

func step(now version, r request, o outcome) (possible bool, next version) {
	switch {
	case r.verb == read:
		return o.value == now.value && (now.index == 0 || o.index == now.index), o.version
	case r.verb == checkAndSet && r.expected.value != now.value:
		return o.refused || o.unknown, now
	}
	return !o.refused, version{r.value, o.index}
}

// Each unknown outcome may double the checker's work, so a variable is retired after a few.
const maxOperations, maxUnknown = 400, 4

// history is what clients have asked of the variables, and been told.
type history struct {
	began time.Time

	mu      sync.Mutex
	byPath  map[string][]porcupine.Operation
	unknown map[string]int
	retired [3]int // how many variables each lane has been through
}

func newHistory() *history {
	return &history{began: time.Now(), byPath: map[string][]porcupine.Operation{}, unknown: map[string]int{}}
}

// path returns the variable that is now in use in a lane.
func (h *history) path(lane int) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	for ; ; h.retired[lane]++ {
		if path := fmt.Sprintf("lane-%d/%d", lane, h.retired[lane]); len(h.byPath[path]) < maxOperations && h.unknown[path] < maxUnknown {
			return path
		}
	}
}

// record makes a request. An error leaves its outcome unknown, unless it was never sent.
func (h *history) record(client int, r request, send func(request) (outcome, error)) (outcome, error) {
	called := time.Since(h.began)
	o, err := send(r)
	returned := time.Since(h.began)
	if err != nil && r.verb == read || errors.Is(err, errDown) || errors.Is(err, syscall.ECONNREFUSED) {
		return o, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		o, returned = outcome{unknown: true}, math.MaxInt64
		h.unknown[r.path]++
	}
	h.byPath[r.path] = append(h.byPath[r.path], porcupine.Operation{ClientId: client, Input: r, Call: int64(called), Output: o, Return: int64(returned)})
	return o, err
}

// check draws any variable's history that is not linearizable, as a page in a folder.
func (h *history) check(folder string) (failures error) {
	for path, operations := range h.byPath {
		result := porcupine.CheckOperationsTimeout(variableModel, operations, patience)
		if result == porcupine.Ok {
			continue
		}
		_, info := porcupine.CheckOperationsVerbose(variableModel, operations, patience)
		page := filepath.Join(folder, strings.ReplaceAll(path, "/", "-")+".html")
		failures = errors.Join(failures, fmt.Errorf("porcupine finds the history of %s %s: see %s", path, result, page),
			porcupine.VisualizePath(variableModel, info, page))
	}
	return failures
}

func (h *history) String() string {
	var operations, unknown int
	for path, all := range h.byPath {
		operations, unknown = operations+len(all), unknown+h.unknown[path]
	}
	return fmt.Sprintf("%d operations on %d variables, %d of unknown outcome", operations, len(h.byPath), unknown)
}
