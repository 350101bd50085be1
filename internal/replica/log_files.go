package replica

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	walfs "github.com/hashicorp/raft-wal/fs"
	"github.com/hashicorp/raft-wal/segment"
	"github.com/hashicorp/raft-wal/types"
)

// This file covers the cases in which raft-wal 0.4.0 cannot use segments that it has written itself.

type segmentFiler struct{ *segment.Filer }

func newSegmentFiler(dir string) segmentFiler {
	return segmentFiler{segment.NewFiler(dir, segmentFiles{walfs.New()})}
}

// Open also reads a segment that was sealed by cutting its end off, as a new leader
// has a follower do. That has no table of its records, so they are found by a scan.
func (f segmentFiler) Open(info types.SegmentInfo) (types.SegmentReader, error) {
	if info.IndexStart == 0 {
		return f.RecoverTail(info)
	}
	return f.Filer.Open(info)
}

type segmentFiles struct{ *walfs.FS }

// Create makes do without allocating the whole segment, as the log has by now been committed to it.
func (f segmentFiles) Create(dir, name string, size uint64) (types.WritableFile, error) {
	file, err := f.FS.Create(dir, name, size)
	if err != nil && !errors.Is(err, os.ErrExist) && os.Remove(filepath.Join(dir, name)) == nil {
		return f.FS.Create(dir, name, 0)
	}
	return file, err
}

// finishSealing begins the next segment, if the last was filled just before a stop or a failure.
func finishSealing(log *types.PersistentState, sound extent) {
	if sound.indexStart == 0 {
		return
	}
	log.Segments = slices.Clone(log.Segments)
	full := &log.Segments[len(log.Segments)-1]
	next := *full
	full.SealTime, full.MaxIndex, full.IndexStart = time.Now(), sound.lastIndex, sound.indexStart
	next.ID, next.BaseIndex, next.MinIndex, next.CreateTime = log.NextSegmentID, sound.lastIndex+1, sound.lastIndex+1, full.SealTime
	log.Segments = append(log.Segments, next)
	log.NextSegmentID++
}
