package state_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/shoenig/test/must"
	"github.com/tinylib/msgp/msgp"

	"github.com/drover-sched/drover/internal/backup"
	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// The layers of a backup, outermost first. The fuzzer's input stands for one of
// them, and those around it are given true checksums and lengths.
const (
	layerFile = iota
	layerTar
	layerSaved
	layerSection
	layerCount
)

const savedHeader = "drover snapshot\n\x01"

func FuzzSnapshotReader(f *testing.F) {
	few, many := newAuthor(1), newAuthor(2)
	few.do(few.putJob("a"))
	many.everyCommand("a", structs.SealedVariable{KeyID: "k"})
	for _, st := range []*state.Snapshot{state.Empty(), few.Snapshot(), many.Snapshot()} {
		packed, err := contents.Pack(st, time.Unix(1e9, 0))
		must.NoError(f, err)
		var file, saved bytes.Buffer
		must.NoError(f, errors.Join(packed.Save(&file), st.Save(&saved)))
		zipped, err := gzip.NewReader(bytes.NewReader(file.Bytes()))
		must.NoError(f, err)
		archive, err := io.ReadAll(zipped)
		must.NoError(f, err)
		for layer, data := range [layerCount][]byte{file.Bytes(), archive, saved.Bytes(), onlySection(f, saved.Bytes())} {
			_, err := readerOf(f, uint8(layer), data)()
			must.NoError(f, err)
			f.Add(uint8(layer), data)
		}
	}
	f.Fuzz(func(t *testing.T, layer uint8, data []byte) {
		read := readerOf(t, layer%layerCount, data)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		st, err := read()
		runtime.ReadMemStats(&after)
		must.Less(t, uint64(32<<20+4096*len(data)), after.TotalAlloc-before.TotalAlloc)
		if err == nil { // What a server takes in, it must be able to save and start from.
			once := loaded(t, saved(t, st))
			sameBytes(t, once, loaded(t, saved(t, once)))
		}
	})
}

func onlySection(t testing.TB, saved []byte) []byte {
	sections, err := io.ReadAll(s2.NewReader(bytes.NewReader(saved[len(savedHeader):])))
	must.NoError(t, err)
	return sections[8:]
}

// A fuzzer seldom takes out exactly one whole value.
func TestASnapshotWithAnyValueLeftOutIsRefusedOrSound(t *testing.T) {
	a := newAuthor(1)
	a.everyCommand("a", structs.SealedVariable{KeyID: "k"})
	section, refused := onlySection(t, saved(t, a.Snapshot())), 0
	for at := range section {
		rest, err := msgp.Skip(section[at:])
		if kind := msgp.NextType(section[at:]); err != nil || kind != msgp.MapType && kind != msgp.ArrayType {
			continue
		}
		if st, err := readerOf(t, layerSection, slices.Concat(section[:at], msgp.AppendNil(nil), rest))(); err == nil {
			loaded(t, saved(t, st))
		} else {
			refused++
		}
	}
	must.Positive(t, refused)
}

func readerOf(t testing.TB, layer uint8, data []byte) func() (*state.Snapshot, error) {
	var file bytes.Buffer
	switch layer {
	case layerFile:
		file.Write(data)
	case layerTar:
		zipped, _ := gzip.NewWriterLevel(&file, gzip.NoCompression)
		_, err := zipped.Write(data)
		must.NoError(t, errors.Join(err, zipped.Close()))
	case layerSaved:
		packed, err := backup.New(structs.SnapshotInfo{FormatVersion: 1}, func(out io.Writer) error {
			_, err := out.Write(data)
			return err
		})
		must.NoError(t, errors.Join(err, packed.Save(&file)))
	case layerSection:
		file.WriteString(savedHeader)
		compressor := s2.NewWriter(&file, s2.WriterConcurrency(1), s2.WriterBlockSize(64<<10))
		_, err := compressor.Write(slices.Concat(binary.BigEndian.AppendUint64(nil, uint64(len(data))), data))
		must.NoError(t, errors.Join(err, compressor.Close()))
		return func() (*state.Snapshot, error) { return state.Load(&file) }
	}
	return func() (*state.Snapshot, error) {
		st, _, err := contents.Unpack(&file)
		return st, err
	}
}
