package replica

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/internal/ids"
)

// A data folder holds its identity, a lock, the keys to its variables, and raft's log and snapshots.
const (
	identityFile = "drover.json"
	keyringFile  = "keyring.json"
	lockFile     = "lock"
	walFolder    = "wal"
	metaFile     = "meta.json" // in walFolder
	markFile     = "durable"   // likewise
)

type identity struct {
	FormatVersion int
	ServerID      string
	ClusterID     string `json:",omitempty"` // empty until the server has founded or joined one
	Recovering    bool   `json:",omitempty"` // see [Survivor.Recover]
	Checksum      uint32 `json:",omitempty"` // the first folders of format 1 have none
}

func (i identity) checksum() uint32 {
	return crc32.Checksum(fmt.Appendln(nil, i.FormatVersion, i.ServerID, i.ClusterID, i.Recovering), castagnoli)
}

func newIdentity() identity { return identity{FormatVersion: codec.FormatVersion, ServerID: newID()} }

func newID() string { return ids.Seeded(rand.Uint64(), rand.Uint64()).New() }

// claimDataDir locks a data folder, which it creates if need be, and says whose it is.
func claimDataDir(dir string) (self identity, unlock func() error, err error) {
	if _, err := readIdentity(dir); unlessMissing(err) != nil { // One that is refused is not even locked.
		return self, nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return self, nil, fmt.Errorf("cannot make the data directory: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return self, nil, fmt.Errorf("cannot lock the data directory: %w", err)
	}
	if !locked {
		return self, nil, fmt.Errorf("the data directory %s is in use by another server", dir)
	}
	if self, err = readIdentity(dir); errors.Is(err, fs.ErrNotExist) {
		self, err = makeIdentity(dir)
	}
	if err != nil {
		return self, nil, errors.Join(err, lock.Unlock())
	}
	return self, lock.Unlock, nil
}

func readIdentity(dir string) (found identity, _ error) {
	path := filepath.Join(dir, identityFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return found, err
	}
	switch err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &found); {
	case found.FormatVersion > codec.FormatVersion:
		return found, fmt.Errorf("%s has format version %d, and this release of drover reads up to %d; the directory is untouched, so run a newer release on it",
			path, found.FormatVersion, codec.FormatVersion)
	case err != nil:
		return found, damaged(path, err.Error())
	case found.ServerID == "" || found.Checksum != 0 && found.Checksum != found.checksum():
		return found, damaged(path, errChecksum.Error())
	}
	return found, nil
}

func makeIdentity(dir string) (identity, error) {
	self := newIdentity()
	for _, foreign := range []string{walFolder, "raft"} {
		if _, err := os.Stat(filepath.Join(dir, foreign)); err == nil {
			return self, fmt.Errorf("%s holds a raft log but no %s: give drover a data directory of its own", dir, identityFile)
		}
	}
	return self, self.save(dir)
}

// save does nothing for a server that has no data folder.
func (i identity) save(dir string) error {
	i.Checksum = i.checksum()
	text, err := json.Marshal(i)
	if err != nil || dir == "" {
		return err
	}
	return writeDurably(filepath.Join(dir, identityFile), append(text, '\n'))
}

// writeDurably leaves either the whole file or none, even after a power cut.
func writeDurably(path string, text []byte) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}
