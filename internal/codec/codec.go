// Package codec is the MessagePack dialect of the log, snapshots and RPC.
//
// A struct is a map keyed by field name, without the fields that are empty. A
// reader skips fields that it does not know, and leaves missing ones zero. Map
// keys are sorted, so equal values give equal bytes. A field tagged `codec:"-"`
// is left out.
//
// General-purpose libraries spent most of a restart finding out each value's
// type again. This one works out once, for each type, how to write and read it,
// and leaves the format itself to msgp.
package codec

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"reflect"

	"github.com/tinylib/msgp/msgp"
)

// FormatVersion is the version of the log entries and snapshots that this
// release writes, and the newest that it reads.
const FormatVersion = 1

// Append adds a value to a buffer. It panics on a type that has no encoding,
// such as a function.
func Append(buffer []byte, value any) []byte {
	if value == nil {
		return msgp.AppendNil(buffer)
	}
	v := reflect.ValueOf(value)
	return coderOf(v.Type()).write(buffer, v)
}

// Decoder reads values one after another, and keeps none of their bytes.
type Decoder struct {
	data   []byte
	budget int // bytes of memory that the values may yet take
	depth  int // pointers followed to reach the value being read

	// recent lets repeated text share its memory, as it did before it was written.
	recent *[1024]string
	seed   maphash.Seed
}

// An empty struct is one byte, and may take hundreds. No real data comes near this ratio.
const (
	memoryPerByte = 64
	leastMemory   = 1 << 20
)

// NewDecoder returns a decoder of some bytes.
func NewDecoder(data []byte) *Decoder {
	d := &Decoder{}
	d.Reset(data)
	return d
}

// Distrust makes the decoder refuse values that take far more memory than their bytes.
func (d *Decoder) Distrust() { d.budget = leastMemory + memoryPerByte*len(d.data) }

// Reset makes the decoder read other bytes.
func (d *Decoder) Reset(data []byte) {
	d.data, d.budget = data, math.MaxInt
	if d.recent == nil && len(data) > 16<<10 { // Less would not repay the table.
		d.recent, d.seed = new([1024]string), maphash.MakeSeed()
	}
}

// More reports whether any bytes are left.
func (d *Decoder) More() bool { return len(d.data) > 0 }

// Decode reads the next value into the zero value that a pointer points to.
func (d *Decoder) Decode(into any) error {
	v := reflect.ValueOf(into).Elem()
	if err := coderOf(v.Type()).decode(d, v); err != nil {
		return fmt.Errorf("reading %v: %w", v.Type(), err)
	}
	return nil
}

// maxDepth keeps a type that points to its own kind from overflowing the stack.
const maxDepth = 1000

var (
	errTooLarge = errors.New("it would take far more memory than its size warrants")
	errTooDeep  = fmt.Errorf("it is nested more than %d deep", maxDepth)
)

// reserve accounts for some values before they are made.
func (d *Decoder) reserve(count uint32, each uintptr) error {
	if uint64(count) > uint64(len(d.data)) {
		return msgp.ErrShortBytes
	}
	if d.budget -= int(count) * int(each); d.budget < 0 {
		return errTooLarge
	}
	return nil
}

// maxSharedText is the longest text that is worth looking up.
const maxSharedText = 64

func (d *Decoder) text() (string, error) {
	raw, rest, err := msgp.ReadStringZC(d.data)
	if d.data = rest; err != nil || d.recent == nil || len(raw) > maxSharedText {
		return string(raw), err
	}
	slot := &d.recent[maphash.Bytes(d.seed, raw)%uint64(len(d.recent))]
	if *slot != string(raw) {
		*slot = string(raw)
	}
	return *slot, nil
}

// read takes one value with one of msgp's functions.
func read[T any](d *Decoder, from func([]byte) (T, []byte, error)) (value T, err error) {
	value, d.data, err = from(d.data)
	return value, err
}
