package keyring

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	formatVersion = 1
	secretBytes   = 32 // for AES-256
	idBytes       = 8
)

// file is a ring as it is stored and exported, in JSON.
type file struct {
	FormatVersion int
	Keys          []key
}

type key struct {
	ID         string // a hash of the secret, and so its checksum too
	CreateTime time.Time
	Secret     []byte
}

func newKey(now time.Time) key {
	secret := make([]byte, secretBytes)
	rand.Read(secret)
	return key{idOf(secret), now, secret}
}

func idOf(secret []byte) string {
	sum := sha256.Sum256(secret)
	return hex.EncodeToString(sum[:idBytes])
}

func (k key) cipher() cipher.AEAD {
	return always(cipher.NewGCMWithRandomNonce(always(aes.NewCipher(k.Secret))))
}

// always is for calls that cannot fail on keys that newKey or decode gave.
func always[T any](value T, err error) T {
	if err != nil {
		panic("keyring: " + err.Error())
	}
	return value
}

// union returns a new list, oldest first.
func union(keys, more []key) []key {
	all := slices.Clone(keys)
	for _, k := range more {
		if !slices.ContainsFunc(all, func(known key) bool { return known.ID == k.ID }) {
			all = append(all, k)
		}
	}
	slices.SortFunc(all, func(a, b key) int { return cmp.Or(a.CreateTime.Compare(b.CreateTime), cmp.Compare(a.ID, b.ID)) })
	return all
}

func encode(keys []key) []byte {
	return append(always(json.MarshalIndent(file{formatVersion, keys}, "", "  ")), '\n')
}

// decode never passes on the parser's words, which may quote a secret.
func decode(text []byte) ([]key, error) {
	var f file
	if json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &f) != nil || f.FormatVersion < 1 {
		return nil, errors.New("it is damaged")
	}
	if f.FormatVersion > formatVersion {
		return nil, fmt.Errorf("it has format version %d, and this release of drover reads up to %d", f.FormatVersion, formatVersion)
	}
	for i, k := range f.Keys {
		if len(k.Secret) != secretBytes || k.ID != idOf(k.Secret) {
			return nil, fmt.Errorf("key %d of %d is damaged", i+1, len(f.Keys))
		}
	}
	return union(nil, f.Keys), nil
}
