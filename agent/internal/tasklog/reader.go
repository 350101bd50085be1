package tasklog

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/allocfs"
	"github.com/drover-sched/drover/structs"
)

// pollInterval is how often a follower that has caught up looks for more.
const pollInterval = 100 * time.Millisecond

// ReadOptions says what part of a log to read.
type ReadOptions struct {
	Offset  int64 // bytes from the start of what is kept, or back from the end
	FromEnd bool
	// FollowUntil, unless nil, makes the reader wait for more output until the
	// channel is closed, which must be after the last write.
	FollowUntil <-chan struct{}
}

type reader struct {
	log         Log
	followUntil <-chan struct{}
	ctx         context.Context
	cancel      context.CancelFunc

	mu     sync.Mutex
	file   *os.File // nil until there is one
	index  int      // of file, or -1
	sealed bool     // a later file exists, so this one will not grow
}

// NewReader reads the log across its files. A reader that falls behind the
// pruning skips what is gone. Close may interrupt a Read.
func (l Log) NewReader(ctx context.Context, options ReadOptions) (io.ReadCloser, error) {
	parts, err := l.readableParts()
	if err != nil {
		return nil, err
	}
	var total int64
	for _, p := range parts {
		total += p.size
	}
	skip := min(options.Offset, total)
	if options.FromEnd {
		skip = total - skip
	}
	r := &reader{log: l, followUntil: options.FollowUntil, index: -1}
	r.ctx, r.cancel = context.WithCancel(ctx)
	if err := r.seek(parts, skip); err != nil {
		r.Close()
		return nil, err
	}
	if options.FollowUntil != nil {
		return r, nil
	}
	// Without a limit, a busy task could keep the reader from ever ending.
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(r, total-skip), r}, nil
}

// readableParts refuses whatever a task may have put in the place of the logs' folder.
func (l Log) readableParts() ([]part, error) {
	switch folder, err := allocfs.Folder(l.Dir.Path).Stat(allocdir.LogsPath); {
	case errors.Is(err, structs.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case !folder.IsDir():
		return nil, structs.ErrConflict.Withf("%s is no longer a directory", allocdir.LogsPath)
	}
	return l.parts()
}

func (r *reader) seek(parts []part, skip int64) error {
	for i, p := range parts {
		if skip < p.size || i == len(parts)-1 {
			return r.moveTo(p.index, skip)
		}
		skip -= p.size
	}
	return nil
}

// moveTo leaves the reader with no file if that one has just been pruned.
func (r *reader) moveTo(index int, offset int64) error {
	r.closeFile()
	r.index, r.sealed = index, false
	file, err := allocfs.Folder(r.log.Dir.Path).Open(r.log.pathOf(index))
	if errors.Is(err, structs.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	r.file = file
	_, err = file.Seek(offset, io.SeekStart)
	return err
}

func (r *reader) Read(buffer []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	mayGrow := r.followUntil != nil
	for r.ctx.Err() == nil {
		n, err := r.readWritten(buffer)
		if !errors.Is(err, io.EOF) || !mayGrow {
			return n, err
		}
		select {
		case <-r.followUntil:
			mayGrow = false // after one more look
		case <-time.After(pollInterval):
		case <-r.ctx.Done():
		}
	}
	return 0, r.ctx.Err()
}

// readWritten returns io.EOF when it has caught up with the writer.
func (r *reader) readWritten(buffer []byte) (int, error) {
	for {
		if r.file != nil {
			if n, err := r.file.Read(buffer); !errors.Is(err, io.EOF) {
				return n, err
			}
		}
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
}

// advance is called at the end of a file, and finds where to read next.
func (r *reader) advance() error {
	parts, err := r.log.readableParts()
	if err != nil {
		return err
	}
	next := slices.IndexFunc(parts, func(p part) bool { return p.index > r.index })
	switch {
	case next < 0:
		return io.EOF
	case !r.sealed:
		r.sealed = true // it may have grown since the last read, so read it once more
		return nil
	default:
		return r.moveTo(parts[next].index, 0)
	}
}

func (r *reader) Close() error {
	r.cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeFile()
	return nil
}

func (r *reader) closeFile() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
