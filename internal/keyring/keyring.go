// Package keyring keeps the keys that encrypt variables, apart from the log and
// the snapshots that hold what they encrypt.
package keyring

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// Ring is a set of keys, of which the newest seals. It is safe for concurrent use.
//
//  1. A key is in the file before anything is sealed with it.
//  2. No key ever leaves the file, and a file that cannot be read is never replaced.
//
// The zero value is an empty ring that has no file.
type Ring struct {
	path  string
	write func(path string, text []byte) error

	mu   sync.RWMutex
	keys []key // oldest first
}

// Load reads the ring at a path. If there is no file the ring is empty, and write
// makes one with the first key; it must be atomic, durable and private to the owner.
func Load(path string, write func(path string, text []byte) error) (*Ring, error) {
	keys, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return &Ring{path: path, write: write, keys: keys}, nil
}

func readFile(path string) ([]key, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the keyring: %w", err)
	}
	keys, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("the keyring %s cannot be used: %w; restore it from a backup", path, err)
	}
	return keys, nil
}

// Empty reports whether the ring has no key yet.
func (r *Ring) Empty() bool { return len(r.all()) == 0 }

func (r *Ring) all() []key {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.keys
}

// Check returns an error that names the file, unless the ring has a key.
func (r *Ring) Check(id string) error {
	_, err := r.find(id)
	return err
}

func (r *Ring) find(id string) (key, error) {
	keys := r.all()
	if i := slices.IndexFunc(keys, func(k key) bool { return k.ID == id }); i >= 0 {
		return keys[i], nil
	}
	if r.path == "" {
		return key{}, fmt.Errorf("the keyring lacks key %s", id)
	}
	return key{}, fmt.Errorf("the keyring %s lacks key %s; restore the file from a backup, and restart the server", r.path, id)
}

// Seal encrypts a text with the newest key, which it makes if there is none. The
// result opens only under the same label.
func (r *Ring) Seal(text []byte, label string) (keyID string, sealed []byte, err error) {
	if r.Empty() {
		if err := r.change(withAKey); err != nil {
			return "", nil, err
		}
	}
	keys := r.all()
	newest := keys[len(keys)-1]
	return newest.ID, newest.cipher().Seal(nil, nil, text, []byte(label)), nil
}

// Unseal decrypts what Seal returned.
func (r *Ring) Unseal(keyID string, sealed []byte, label string) ([]byte, error) {
	k, err := r.find(keyID)
	if err != nil {
		return nil, err
	}
	text, err := k.cipher().Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, fmt.Errorf("it was altered or moved after key %s sealed it", keyID)
	}
	return text, nil
}

// Export returns every key, in the form of the file. Treat it as a secret.
func (r *Ring) Export() []byte { return encode(r.all()) }

// Import adds the keys that another ring exported.
func (r *Ring) Import(exported []byte) error {
	more, err := decode(exported)
	if err != nil {
		return fmt.Errorf("the keys cannot be imported: %w", err)
	}
	return r.change(func(keys []key) []key { return union(keys, more) })
}

// change reads the file again first, as an operator may have put one back.
func (r *Ring) change(grow func([]key) []key) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.path == "" {
		r.keys = grow(r.keys)
		return nil
	}
	stored, err := readFile(r.path)
	if err != nil {
		return err
	}
	keys := grow(union(r.keys, stored))
	if len(keys) > 0 { // even if the file has them all, as the write that made it may not have reached the disk
		if err := r.write(r.path, encode(keys)); err != nil {
			return fmt.Errorf("cannot write the keyring %s: %w", r.path, err)
		}
	}
	r.keys = keys
	return nil
}

func withAKey(keys []key) []key {
	if len(keys) > 0 {
		return keys
	}
	return []key{newKey(time.Now().UTC())}
}

// Digest is the same for two rings if they have the same keys. It is no secret.
func (r *Ring) Digest() string {
	var ids []string
	for _, k := range r.all() {
		ids = append(ids, k.ID)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}
