package replica

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/metadb"
	"github.com/shoenig/test/must"
)

// smallSegment holds four records.
const smallSegment = 380

func openLog(dir string) (*diskLog, error) {
	meta, err := loadLogMeta(dir)
	if err != nil {
		return nil, err
	}
	return openDiskLog(dir, meta, smallSegment, hclog.NewNullLogger())
}

func mustOpenLog(t *testing.T, dir string) *diskLog {
	t.Helper()
	l, err := openLog(dir)
	must.NoError(t, err)
	return l
}

func record(index, term uint64) *raft.Log {
	part := newPart(0, 1, fmt.Appendf(nil, "the record at index %03d, in term %d", index, term))
	part.Index, part.Term = index, term
	return &part
}

func store(t *testing.T, l raft.LogStore, from, to, term uint64) {
	t.Helper()
	for index := from; index <= to; index++ {
		must.NoError(t, l.StoreLog(record(index, term)))
	}
}

// mustRead checks that the log ends with some records.
func mustRead(t *testing.T, l *diskLog, from, to, term uint64) {
	t.Helper()
	last, err := l.LastIndex()
	must.NoError(t, err)
	must.EqOp(t, to, last)
	for index := from; index <= to; index++ {
		var got raft.Log
		must.NoError(t, l.GetLog(index, &got))
		must.Eq(t, record(index, term), &got)
	}
}

// folder is the files of a log, by name.
type folder map[string][]byte

func readFolder(t *testing.T, dir string) folder {
	entries, err := os.ReadDir(dir)
	must.NoError(t, err)
	files := folder{}
	for _, entry := range entries {
		files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		must.NoError(t, err)
	}
	return files
}

// writeWith puts the files in a new folder, with one changed or, for nil, left out.
func (f folder) writeWith(t *testing.T, changed string, content []byte) string {
	dir := t.TempDir()
	for name, data := range f {
		if name == changed {
			data = content
		}
		if data != nil {
			must.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		}
	}
	return dir
}

func writtenLog(t *testing.T, records uint64) (files folder, tail string) {
	l := mustOpenLog(t, t.TempDir())
	must.NoError(t, l.SetUint64([]byte(termKey), 1))
	store(t, l, 1, records, 1)
	must.NoError(t, l.close())
	return readFolder(t, l.dir), filepath.Base(l.pathOf(records))
}

func used(segment []byte) int { return len(bytes.TrimRight(segment, "\x00")) }

func TestATornWriteIsDropped(t *testing.T) {
	before, tail := writtenLog(t, 6)
	after, _ := writtenLog(t, 7)
	for at := used(before[tail]) + 4; at < used(after[tail]); at += 7 {
		holed := bytes.Clone(after[tail])
		holed[at] ^= 0xff
		if at >= used(after[tail])-frameHeaderBytes && at < used(after[tail])-4 { // It has spare bytes.
			continue
		}
		for _, torn := range [][]byte{after[tail][:at], holed} {
			dir := before.writeWith(t, tail, torn)
			l := mustOpenLog(t, dir)
			mustRead(t, l, 1, 6, 1)
			store(t, l, 7, 7, 2)
			must.NoError(t, l.close())
			l = mustOpenLog(t, dir)
			mustRead(t, l, 7, 7, 2)
			must.NoError(t, l.close())
		}
	}
}

func TestDamageToAnyFileIsRefusedOrHarmless(t *testing.T) {
	files, tail := writtenLog(t, 7)
	must.MapLen(t, 4, files, must.Sprint("a sealed segment, the last, meta and the mark"))
	for name, data := range files {
		harms := [][]byte{nil, data[:used(data)/2], data[:used(data)-1]}
		for at := 0; at < used(data); at += 7 {
			flipped := bytes.Clone(data)
			flipped[at] ^= 1 << (at % 8)
			harms = append(harms, flipped)
		}
		for i, harmed := range harms {
			dir := files.writeWith(t, name, harmed)
			before := readFolder(t, dir)
			if l, err := openLog(dir); err != nil {
				must.ErrorContains(t, err, filepath.Join(dir, name))
				must.Eq(t, before, readFolder(t, dir))
			} else {
				must.True(t, i > 2 || name == markFile, must.Sprint(name, " was cut short"))
				mustRead(t, l, 1, 7, 1)
				must.NoError(t, l.close())
			}
		}
	}

	// After a power cut the mark may lag, but a later write still shows that this one was whole.
	delete(files, markFile)
	_, err := openLog(files.writeWith(t, tail, bytes.Replace(files[tail], []byte("005"), []byte("bad"), 1)))
	must.ErrorContains(t, err, tail)
}

func TestALogWhoseEndWasReplacedOpensAgain(t *testing.T) {
	for from := uint64(1); from <= 9; from++ {
		l := mustOpenLog(t, t.TempDir())
		store(t, l, 1, 9, 1)
		must.NoError(t, l.DeleteRange(from, 9))
		must.NoError(t, l.close())
		l = mustOpenLog(t, l.dir)
		mustRead(t, l, 1, from-1, 1)
		store(t, l, from, 10, 2)
		mustRead(t, l, from, 10, 2)
		must.NoError(t, l.close())
	}
}

func TestAStopBetweenSegmentsLosesNothing(t *testing.T) {
	before, tail := writtenLog(t, 3)
	after, _ := writtenLog(t, 4)
	must.MapLen(t, len(before)+1, after)
	l := mustOpenLog(t, before.writeWith(t, tail, after[tail]))
	store(t, l, 5, 6, 1)
	mustRead(t, l, 1, 6, 1)
	must.NoError(t, l.close())
}

func TestALogThatASnapshotHasReplacedIsDropped(t *testing.T) {
	l := mustOpenLog(t, t.TempDir())
	store(t, l, 1, 3, 1)
	must.Error(t, l.StoreLog(record(21, 1)))
	mustRead(t, l, 1, 3, 1)
	must.NoError(t, l.meta.change(func(r *metaRecord) { r.Snapshot.Index = 20 }))
	store(t, l, 21, 22, 1)
	mustRead(t, l, 21, 22, 1)
	must.NoError(t, l.close())
}

func TestASegmentThatWasJustBegunOpens(t *testing.T) {
	files, _ := writtenLog(t, 4)
	_, tail := writtenLog(t, 5)
	must.MapContainsKey(t, files, tail)
	for _, left := range [][]byte{nil, {}, make([]byte, 8), bytes.Repeat([]byte{7}, 50)} {
		l := mustOpenLog(t, files.writeWith(t, tail, left))
		store(t, l, 5, 5, 1)
		mustRead(t, l, 1, 5, 1)
		must.NoError(t, l.close())
	}
}

func TestAFailureToReplaceTheEndStopsWrites(t *testing.T) {
	for from := uint64(1); from <= 2; from++ {
		l := mustOpenLog(t, t.TempDir())
		store(t, l, 1, 3, 1)
		must.NoError(t, l.DeleteRange(from, 3))
		must.Error(t, l.StoreLogs([]*raft.Log{record(from, 2), record(9, 2)}))
		must.ErrorContains(t, l.err(), "restart the server")
		must.NoError(t, l.close())
	}
}

func TestATermIsNotKnownWhileARecordCouldOvertakeIt(t *testing.T) {
	l := mustOpenLog(t, t.TempDir())
	l.writing.Lock()
	set := make(chan error)
	go func() { set <- l.SetUint64([]byte(termKey), 2) }()
	for range 10_000 {
		runtime.Gosched()
		must.MapEmpty(t, l.meta.current().Stable)
	}
	l.writing.Unlock()
	must.NoError(t, <-set)
	must.NoError(t, l.close())
}

func TestDamageWhileOpenStopsWrites(t *testing.T) {
	l := mustOpenLog(t, t.TempDir())
	store(t, l, 1, 6, 1)
	path := l.pathOf(1)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must.NoError(t, err)
	_, err = file.WriteAt([]byte{9}, segmentHeaderBytes+frameHeaderBytes+1) // the term of the first record
	must.NoError(t, err)
	must.NoError(t, file.Close())

	var got raft.Log
	must.NoError(t, l.GetLog(1, &got))
	must.False(t, isIntact(&got))
	must.ErrorContains(t, l.StoreLog(record(7, 1)), path)
	must.ErrorContains(t, l.Set([]byte("LastVoteCand"), []byte("me")), path)
	must.NoError(t, l.SetUint64([]byte(termKey), 2))
	must.NoError(t, l.close())
}

func TestALogWithABoltDatabaseOpens(t *testing.T) {
	dir, meta := t.TempDir(), &metadb.BoltMetaDB{}
	old, err := wal.Open(dir, wal.WithMetaStore(meta), wal.WithSegmentSize(1<<20))
	must.NoError(t, err)
	store(t, old, 1, 3, 5)
	must.NoError(t, old.SetUint64([]byte(termKey), 5))
	must.NoError(t, old.Close())
	must.NoError(t, meta.Close())
	for range 2 {
		l := mustOpenLog(t, dir)
		mustRead(t, l, 1, 3, 5)
		term, err := l.GetUint64([]byte(termKey))
		must.NoError(t, err)
		must.EqOp(t, 5, term)
		must.NoError(t, l.close())
	}
}
