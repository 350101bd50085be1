// Package ids makes the IDs of records: UUIDs that a seed can replay. They are
// unique, but are no secret.
package ids

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"regexp"
)

// Source makes IDs. It is not safe for concurrent use.
type Source struct {
	random rand.PCG
}

// Seeded returns a source that always makes the same IDs.
func Seeded(high, low uint64) *Source { return &Source{*rand.NewPCG(high, low)} }

// Fork returns a source for another goroutine.
func (s *Source) Fork() *Source { return Seeded(s.random.Uint64(), s.random.Uint64()) }

// New returns the next ID.
func (s *Source) New() string {
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:], s.random.Uint64())
	binary.BigEndian.PutUint64(raw[8:], s.random.Uint64())
	text := make([]byte, 0, 36)
	for _, part := range [...][]byte{raw[:4], raw[4:6], raw[6:8], raw[8:10]} {
		text = append(hex.AppendEncode(text, part), '-')
	}
	return string(hex.AppendEncode(text, raw[10:]))
}

var uuid = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// IsUUID reports whether text has the form of a UUID.
func IsUUID(text string) bool { return uuid.MatchString(text) }
