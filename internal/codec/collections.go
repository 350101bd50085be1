package codec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/tinylib/msgp/msgp"
)

// listCoder is for slices and arrays. An array may have grown since it was written.
func listCoder(t reflect.Type) *coder {
	item := coderOf(t.Elem())
	return &coder{
		write: func(b []byte, v reflect.Value) []byte {
			b = msgp.AppendArrayHeader(b, uint32(v.Len()))
			for i := range v.Len() {
				b = item.write(b, v.Index(i))
			}
			return b
		},
		read: func(d *Decoder, v reflect.Value) error {
			count, err := read(d, msgp.ReadArrayHeaderBytes)
			if err == nil {
				err = sizeList(d, v, count)
			}
			for i := 0; err == nil && i < int(count); i++ {
				err = item.decode(d, v.Index(i))
			}
			return err
		},
		empty: hasNoItems,
	}
}

func sizeList(d *Decoder, list reflect.Value, count uint32) error {
	if err := d.reserve(count, list.Type().Elem().Size()); err != nil {
		return err
	}
	if list.Kind() == reflect.Slice {
		list.Grow(int(count))
		list.SetLen(int(count))
	} else if int(count) > list.Len() {
		return fmt.Errorf("%d items do not fit in %v", count, list.Type())
	}
	return nil
}

// mapCoder is for maps whose keys are text or unsigned numbers.
func mapCoder(t reflect.Type) *coder {
	key, item := coderOf(t.Key()), coderOf(t.Elem())
	byKey := func(a, b reflect.Value) int {
		if a.CanUint() {
			return cmp.Compare(a.Uint(), b.Uint())
		}
		return cmp.Compare(a.String(), b.String())
	}
	return &coder{
		write: func(b []byte, v reflect.Value) []byte {
			b = msgp.AppendMapHeader(b, uint32(v.Len()))
			if texts, ok := reflect.TypeAssert[map[string]string](v); ok {
				return appendTexts(b, texts)
			}
			keys := v.MapKeys()
			slices.SortFunc(keys, byKey)
			for _, k := range keys {
				b = item.write(key.write(b, k), v.MapIndex(k))
			}
			return b
		},
		read:  func(d *Decoder, v reflect.Value) error { return readMap(d, v, key, item) },
		empty: hasNoItems,
	}
}

// appendTexts writes the usual kind of map without copying each entry.
func appendTexts(b []byte, texts map[string]string) []byte {
	keys := make([]string, 0, 32)
	for key := range texts {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		b = msgp.AppendString(msgp.AppendString(b, key), texts[key])
	}
	return b
}

func readMap(d *Decoder, v reflect.Value, key, item *coder) error {
	t := v.Type()
	count, err := read(d, msgp.ReadMapHeaderBytes)
	if err == nil && count > 0 {
		err = d.reserve(count, t.Key().Size()+t.Elem().Size())
	}
	if err != nil || count == 0 {
		return err
	}
	v.Set(reflect.MakeMapWithSize(t, int(count)))
	k, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
	for range count {
		value.SetZero()
		if err := key.read(d, k); err != nil {
			return err
		}
		if err := item.decode(d, value); err != nil {
			return err
		}
		v.SetMapIndex(k, value)
	}
	return nil
}
