package codec

import (
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/tinylib/msgp/msgp"
)

// coder writes and reads the values of one type, which may contain itself only through a pointer.
type coder struct {
	write func([]byte, reflect.Value) []byte
	read  func(*Decoder, reflect.Value) error
	empty func(reflect.Value) bool // so that a struct leaves it out
}

// decode reads nil as the zero value of any type.
func (c *coder) decode(d *Decoder, v reflect.Value) error {
	if msgp.IsNil(d.data) {
		d.data = d.data[1:]
		return nil
	}
	return c.read(d, v)
}

var coders sync.Map // by reflect.Type

func coderOf(t reflect.Type) *coder {
	known, found := coders.Load(t)
	if !found {
		known, _ = coders.LoadOrStore(t, newCoder(t))
	}
	return known.(*coder)
}

func newCoder(t reflect.Type) *coder {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return timeCoder
	case t.Kind() == reflect.String:
		return textCoder
	case t.Kind() == reflect.Bool:
		return scalar(reflect.Value.Bool, reflect.Value.SetBool, msgp.AppendBool, msgp.ReadBoolBytes)
	case zero.CanInt():
		return scalar(reflect.Value.Int, reflect.Value.SetInt, msgp.AppendInt64, msgp.ReadInt64Bytes)
	case zero.CanUint():
		return scalar(reflect.Value.Uint, reflect.Value.SetUint, msgp.AppendUint64, msgp.ReadUint64Bytes)
	case t.Kind() == reflect.Float64:
		return scalar(reflect.Value.Float, reflect.Value.SetFloat, msgp.AppendFloat64, msgp.ReadFloat64Bytes)
	case t.Kind() == reflect.Pointer:
		return pointerCoder(t)
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return bytesCoder
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return listCoder(t)
	case t.Kind() == reflect.Map:
		return mapCoder(t)
	case t.Kind() == reflect.Struct:
		return structCoder(t)
	}
	panic(fmt.Sprintf("codec: %v has no encoding", t))
}

func scalar[T bool | int64 | uint64 | float64](
	get func(reflect.Value) T, set func(reflect.Value, T), put func([]byte, T) []byte, take func([]byte) (T, []byte, error),
) *coder {
	return &coder{
		write: func(b []byte, v reflect.Value) []byte { return put(b, get(v)) },
		read: func(d *Decoder, v reflect.Value) error {
			value, err := read(d, take)
			if set(v, value); err == nil && get(v) != value && !v.CanFloat() {
				return fmt.Errorf("%v does not fit in %v", value, v.Type())
			}
			return err
		},
		empty: func(v reflect.Value) bool {
			var zero T
			return get(v) == zero
		},
	}
}

func hasNoItems(v reflect.Value) bool { return v.Len() == 0 }

var textCoder = &coder{
	write: func(b []byte, v reflect.Value) []byte { return msgp.AppendString(b, v.String()) },
	read: func(d *Decoder, v reflect.Value) error {
		text, err := d.text()
		v.SetString(text)
		return err
	},
	empty: hasNoItems,
}

var bytesCoder = &coder{
	write: func(b []byte, v reflect.Value) []byte { return msgp.AppendBytes(b, v.Bytes()) },
	read: func(d *Decoder, v reflect.Value) error {
		raw, err := read(d, msgp.ReadBytesZC)
		v.SetBytes(append([]byte(nil), raw...))
		return err
	},
	empty: hasNoItems,
}

func timeOf(v reflect.Value) time.Time {
	t, _ := reflect.TypeAssert[time.Time](v)
	return t
}

// timeCoder reads every time in UTC.
var timeCoder = &coder{
	write: func(b []byte, v reflect.Value) []byte { return msgp.AppendTimeExt(b, timeOf(v)) },
	read: func(d *Decoder, v reflect.Value) error {
		t, err := read(d, msgp.ReadTimeUTCBytes)
		into, _ := reflect.TypeAssert[*time.Time](v.Addr())
		*into = t
		return err
	},
	empty: func(v reflect.Value) bool { return timeOf(v).IsZero() },
}

// pointerCoder finds its target's coder at first use, as a type may point to its own kind.
func pointerCoder(t reflect.Type) *coder {
	target, size := sync.OnceValue(func() *coder { return coderOf(t.Elem()) }), t.Elem().Size()
	return &coder{
		write: func(b []byte, v reflect.Value) []byte {
			if v.IsNil() {
				return msgp.AppendNil(b)
			}
			return target().write(b, v.Elem())
		},
		read: func(d *Decoder, v reflect.Value) error {
			if err := d.reserve(1, size); err != nil {
				return err
			}
			if d.depth == maxDepth {
				return errTooDeep
			}
			v.Set(reflect.New(t.Elem()))
			d.depth++
			err := target().read(d, v.Elem())
			d.depth--
			return err
		},
		empty: reflect.Value.IsNil,
	}
}
