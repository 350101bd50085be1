package allocfs

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/drover-sched/drover/structs"
)

// pollInterval is how often a follower that has caught up looks for more.
const pollInterval = 100 * time.Millisecond

// Read returns the part of a file that is asked for. Following ends once over
// returns true, which must be after the last write. Ending ctx interrupts a read.
func (f Folder) Read(ctx context.Context, request structs.FileRequest, over func() bool) (io.ReadCloser, error) {
	if request.Offset < 0 || request.Limit < 0 {
		return nil, structs.ErrInvalid.Withf("the offset (%d) and the limit (%d) cannot be negative", request.Offset, request.Limit)
	}
	file, err := f.Open(request.Path)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		_ = file.Close()
		return nil, explain(request.Path, err)
	}
	r := &reader{ctx: ctx, folder: f, path: request.Path, file: file, at: min(request.Offset, size), over: over, follows: request.Follow}
	if request.FromEnd {
		r.at = size - r.at
	}
	var content io.Reader = r
	if !request.Follow { // or a busy task could keep it from ever ending
		content = io.LimitReader(content, size-r.at)
	}
	if request.Limit > 0 {
		content = io.LimitReader(content, request.Limit)
	}
	return struct {
		io.Reader
		io.Closer
	}{content, r}, nil
}

type reader struct {
	ctx     context.Context
	folder  Folder
	path    string
	file    *os.File
	at      int64
	follows bool
	over    func() bool
}

func (r *reader) Close() error { return r.file.Close() }

func (r *reader) Read(into []byte) (int, error) {
	for r.ctx.Err() == nil {
		n, err := r.file.ReadAt(into, r.at)
		switch r.at += int64(n); {
		case n > 0 || err == nil:
			return n, nil
		case !errors.Is(err, io.EOF):
			return 0, explain(r.path, err)
		case !r.follows:
			return 0, io.EOF
		}
		if err := r.awaitMore(); err != nil {
			return 0, err
		}
	}
	return 0, r.ctx.Err()
}

// awaitMore waits a while, and moves to the start of a file that was cut short or replaced.
func (r *reader) awaitMore() error {
	if r.follows = !r.over(); r.follows {
		select {
		case <-time.After(pollInterval):
		case <-r.ctx.Done():
		}
	}
	current, err := r.file.Stat()
	switch {
	case err != nil:
		return explain(r.path, err)
	case current.Size() < r.at:
		r.at = 0
		return nil
	case current.Size() > r.at:
		return nil
	}
	if named, err := r.folder.Stat(r.path); err == nil && os.SameFile(named, current) {
		return nil
	}
	return r.reopen()
}

func (r *reader) reopen() error {
	next, err := r.folder.Open(r.path)
	if errors.Is(err, structs.ErrNotFound) {
		r.follows = false
		return nil
	} else if err != nil {
		return err
	}
	_ = r.file.Close()
	r.file, r.at = next, 0
	return nil
}
