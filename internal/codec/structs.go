package codec

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tinylib/msgp/msgp"
)

type field struct {
	*coder
	name  string
	key   []byte // the name, encoded
	index int
}

type fields []field

func structCoder(t reflect.Type) *coder {
	var all fields
	for f := range t.Fields() {
		if f.IsExported() && f.Tag.Get("codec") != "-" {
			all = append(all, field{coderOf(f.Type), f.Name, msgp.AppendString(nil, f.Name), f.Index[0]})
		}
	}
	return &coder{write: all.write, read: all.read, empty: all.empty}
}

func (all fields) empty(v reflect.Value) bool {
	return !slices.ContainsFunc(all, func(f field) bool { return !f.empty(v.Field(f.index)) })
}

// write learns how many fields there are only as it goes, so it fills in the header last.
func (all fields) write(b []byte, v reflect.Value) []byte {
	b = msgp.AppendMapHeader(b, uint32(len(all)))
	header, count := len(b)-1, 0
	for i := range all {
		f := &all[i]
		if value := v.Field(f.index); !f.empty(value) {
			b = f.write(append(b, f.key...), value)
			count++
		}
	}
	b[header] -= byte(len(all) - count) // In either form of header, the count ends in its last byte.
	return b
}

func (all fields) read(d *Decoder, v reflect.Value) error {
	count, err := read(d, msgp.ReadMapHeaderBytes)
	for next := 0; err == nil && count > 0; count-- {
		var name []byte
		if name, err = read(d, msgp.ReadStringZC); err != nil {
			break
		}
		i := all.find(name, next)
		if i < 0 {
			d.data, err = msgp.Skip(d.data)
			continue
		}
		f := &all[i]
		if next, err = i+1, f.decode(d, v.Field(f.index)); err != nil {
			return f.blame(err)
		}
	}
	return err
}

// blame adds the field to an error's path, unless that would name a thousand of them.
func (f *field) blame(err error) error {
	if errors.Is(err, errTooDeep) {
		return err
	}
	return fmt.Errorf("%s: %w", f.name, err)
}

// find starts where the field is likely to be, since they are written in order.
func (all fields) find(name []byte, from int) int {
	for n := range all {
		if from+n == len(all) {
			from = -n
		}
		if all[from+n].name == string(name) {
			return from + n
		}
	}
	return -1
}
