package keyring_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/keyring"
)

func writeFile(path string, text []byte) error { return os.WriteFile(path, text, 0o600) }

func load(t *testing.T, path string) *keyring.Ring {
	t.Helper()
	ring, err := keyring.Load(path, writeFile)
	must.NoError(t, err)
	return ring
}

type box struct {
	keyID  string
	sealed []byte
}

func seal(t *testing.T, ring *keyring.Ring) box {
	t.Helper()
	keyID, sealed, err := ring.Seal([]byte("hunter2"), "here")
	must.NoError(t, err)
	return box{keyID, sealed}
}

func mustOpen(t *testing.T, ring *keyring.Ring, boxes ...box) {
	t.Helper()
	for _, b := range boxes {
		text, err := ring.Unseal(b.keyID, b.sealed, "here")
		must.NoError(t, err)
		must.EqOp(t, "hunter2", string(text))
	}
}

func TestATextOpensOnlyWithItsKeyAndLabel(t *testing.T) {
	var ring, other keyring.Ring
	b := seal(t, &ring)
	mustOpen(t, &ring, b)
	must.NotEq(t, b.sealed, seal(t, &ring).sealed)

	_, err := ring.Unseal(b.keyID, b.sealed, "there")
	must.ErrorContains(t, err, "altered or moved")
	_, err = ring.Unseal(b.keyID, nil, "here")
	must.ErrorContains(t, err, "altered or moved")
	_, err = other.Unseal(b.keyID, b.sealed, "here")
	must.ErrorContains(t, err, "lacks key "+b.keyID)
}

func TestImportedKeysAreKeptAndTheNewestSeals(t *testing.T) {
	var source, later keyring.Ring
	first := seal(t, &source)
	old := source.Export()
	seal(t, &later)
	must.NoError(t, source.Import(later.Export()))
	second := seal(t, &source)
	must.NotEq(t, first.keyID, second.keyID)

	path := filepath.Join(t.TempDir(), "keys")
	must.NoError(t, load(t, path).Import(source.Export()))
	must.NoError(t, load(t, path).Import(old))
	must.ErrorContains(t, load(t, path).Import([]byte("{}")), "damaged")
	mustOpen(t, load(t, path), first, second)
	must.EqOp(t, second.keyID, seal(t, load(t, path)).keyID)
}

func TestAKeyThatWasNotWrittenIsNotUsed(t *testing.T) {
	full := errors.New("disk full")
	ring, err := keyring.Load(filepath.Join(t.TempDir(), "keys"), func(string, []byte) error { return full })
	must.NoError(t, err)
	_, _, err = ring.Seal(nil, "here")
	must.ErrorIs(t, err, full)
	must.True(t, ring.Empty())
}

func TestAFileThatAppearsIsNotLost(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys")
	late := load(t, path)
	first := seal(t, load(t, path))
	second := seal(t, late)
	mustOpen(t, load(t, path), first, second)
}

func TestADamagedFileIsRefusedAndLeft(t *testing.T) {
	var source keyring.Ring
	b := seal(t, &source)
	good := source.Export()
	for cause, text := range map[string][]byte{
		"it is damaged":         good[:len(good)/2],
		"key 1 of 1 is damaged": bytes.Replace(good, []byte(b.keyID), []byte("0000"), 1),
		"format version 2":      bytes.Replace(good, []byte(": 1,"), []byte(": 2,"), 1),
	} {
		path := filepath.Join(t.TempDir(), "keys")
		running := load(t, path)
		must.NoError(t, writeFile(path, text))
		_, err := keyring.Load(path, writeFile)
		must.ErrorContains(t, err, cause)
		must.ErrorContains(t, running.Import(good), path)
		must.FileContains(t, path, string(text))
	}
}
