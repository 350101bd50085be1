//go:build linux || darwin

package shim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

// maxPipeBytes is the most that a pipe can be made to hold without privileges.
const maxPipeBytes = 1 << 20

// output copies from a process's pipes, or its terminal.
type output struct {
	sources []*os.File
	copying sync.WaitGroup
}

// open returns the three standard files of a task whose output goes to its logs.
func (o *output) open(logs driver.Logs, note func(string)) ([]*os.File, error) {
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	files := []*os.File{stdin}
	for _, stream := range []structs.LogStream{structs.Stdout, structs.Stderr} {
		log, err := logs.Open(stream, func(err error) { // The time tells one spell from the next, as an agent may hear of it late.
			note(fmt.Sprintf("Output to %s is being dropped, since %s: %v", stream, time.Now().UTC().Format(time.RFC3339), err))
		})
		if err != nil {
			return nil, fmt.Errorf("opening the task's log: %w", err)
		}
		readEnd, writeEnd, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		o.copy(log, readEnd) // both close with the shim
		files = append(files, writeEnd)
	}
	return files, nil
}

// copy drops what the writer refuses, so that the process is not left blocked.
func (o *output) copy(w io.Writer, source *os.File) {
	if w == nil {
		w = io.Discard
	}
	o.sources = append(o.sources, source)
	o.copying.Go(func() {
		buffer := make([]byte, 32<<10)
		var err error
		for n := 0; err == nil; {
			if n, err = source.Read(buffer); n > 0 {
				_, _ = w.Write(buffer[:n])
			}
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			drain(w, source, buffer)
		}
	})
}

// close is called once the process has ended. It copies what is waiting, but does
// not wait for the end, as some other process may hold the pipes for ever.
func (o *output) close() {
	for _, source := range o.sources {
		_ = source.SetReadDeadline(time.Now()) // pipes and terminals all have deadlines
	}
	o.copying.Wait()
}

func drain(w io.Writer, source *os.File, buffer []byte) {
	raw, err := source.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { // it is open until close has returned
		for total := 0; total < maxPipeBytes; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			_, _ = w.Write(buffer[:n])
			total += n
		}
	})
}
