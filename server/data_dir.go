package server

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/drover-sched/drover/state"
)

// A data folder holds its identity, a lock, the keys to its variables, and raft's log and snapshots.
const (
	identityFile = "drover.json"
	keyringFile  = "keyring.json"
	lockFile     = "lock"
	walFolder    = "wal"
)

type identity struct {
	FormatVersion int
	ServerID      string
}

// claimDataDir locks a data folder, which it creates if need be, and returns
// the ID of the server that it belongs to.
func claimDataDir(dir string) (id string, unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return "", nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	if !locked {
		return "", nil, fmt.Errorf("the data folder %s is in use by another server", dir)
	}
	if id, err = readIdentity(dir); errors.Is(err, fs.ErrNotExist) {
		id, err = writeIdentity(dir)
	}
	if err != nil {
		return "", nil, errors.Join(err, lock.Unlock())
	}
	return id, lock.Unlock, nil
}

func readIdentity(dir string) (string, error) {
	path := filepath.Join(dir, identityFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var found identity
	if err := json.Unmarshal(text, &found); err != nil || found.ServerID == "" {
		return "", errors.Join(fmt.Errorf("%s is damaged", path), err)
	}
	if found.FormatVersion > state.FormatVersion {
		return "", fmt.Errorf("the data in %s has format version %d, and this release of drover reads up to %d",
			dir, found.FormatVersion, state.FormatVersion)
	}
	return found.ServerID, nil
}

func writeIdentity(dir string) (string, error) {
	for _, foreign := range []string{walFolder, "raft"} {
		if _, err := os.Stat(filepath.Join(dir, foreign)); err == nil {
			return "", fmt.Errorf("%s holds a raft log but no %s: give drover a data folder of its own", dir, identityFile)
		}
	}
	id := rand.Text()
	text, err := json.Marshal(identity{state.FormatVersion, id})
	if err != nil {
		return "", err
	}
	return id, writeDurably(filepath.Join(dir, identityFile), append(text, '\n'))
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
	return syncFolder(filepath.Dir(path))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
