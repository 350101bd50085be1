package replica

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/raft-wal/metadb"
	"github.com/hashicorp/raft-wal/types"
)

// logMeta is raft-wal's [types.MetaStore], in one small file with a checksum. The
// library's own is a bolt database, which meets damage with a panic or an older
// version of itself, by which raft-wal would delete the newest segments.
type logMeta struct {
	path string

	mu     sync.Mutex
	record metaRecord
}

type metaRecord struct {
	Log      types.PersistentState
	Stable   map[string][]byte // raft's term and vote
	Snapshot snapshotRef       // the latest, without which the log may make no sense
}

type metaEnvelope struct {
	Checksum uint32
	Record   json.RawMessage
}

const termKey = "CurrentTerm" // as raft names it

// loadLogMeta changes nothing. A folder with no log yet has an empty record.
func loadLogMeta(dir string) (*logMeta, error) {
	m := &logMeta{path: filepath.Join(dir, metaFile), record: metaRecord{Stable: map[string][]byte{}}}
	text, err := os.ReadFile(m.path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, m.loadBolt(dir)
	} else if err != nil {
		return nil, err
	}
	var envelope metaEnvelope
	if json.Unmarshal(text, &envelope) != nil || crc32.Checksum(envelope.Record, castagnoli) != envelope.Checksum ||
		json.Unmarshal(envelope.Record, &m.record) != nil {
		return nil, damaged(m.path, "it fails its checksum")
	}
	return m, nil
}

// loadBolt reads the library's own store, which the first folders of format 1 have.
func (m *logMeta) loadBolt(dir string) (err error) {
	path := filepath.Join(dir, metadb.FileName)
	if _, err := os.Stat(path); err != nil {
		if hasSegments(dir) {
			return damaged(m.path, "it is missing")
		}
		return nil
	}
	var db metadb.BoltMetaDB
	defer db.Close()
	m.record.Log, err = db.Load(dir)
	for _, key := range []string{termKey, "LastVoteTerm", "LastVoteCand"} {
		if err == nil {
			m.record.Stable[key], err = db.GetStable([]byte(key))
		}
	}
	if err != nil {
		return damaged(path, err.Error())
	}
	return nil
}

func hasSegments(dir string) bool {
	files, _ := fs.Glob(os.DirFS(dir), "*.wal") // It refuses only a bad pattern.
	return len(files) > 0
}

func (m *logMeta) current() metaRecord {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.record
}

// change takes effect only if it is durable.
func (m *logMeta) change(edit func(*metaRecord)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := m.record
	next.Stable = maps.Clone(next.Stable)
	edit(&next)
	record, err := json.Marshal(next)
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, `{"Checksum":%d,"Record":%s}`, crc32.Checksum(record, castagnoli), record)
	if err := writeDurably(m.path, text); err != nil {
		return err
	}
	m.record = next
	return nil
}

// promise has a value written with the next change.
func (m *logMeta) promise(key string, value []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.record.Stable = maps.Clone(m.record.Stable)
	m.record.Stable[key] = value
}

func (m *logMeta) Load(string) (types.PersistentState, error) { return m.current().Log, nil }

func (m *logMeta) CommitState(log types.PersistentState) error {
	return m.change(func(r *metaRecord) { r.Log = log })
}

func (m *logMeta) GetStable(key []byte) ([]byte, error) { return m.current().Stable[string(key)], nil }

func (m *logMeta) SetStable(key, value []byte) error {
	return m.change(func(r *metaRecord) { r.Stable[string(key)] = bytes.Clone(value) })
}

func (*logMeta) Close() error { return nil }
