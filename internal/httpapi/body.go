package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"

	"github.com/drover-sched/drover/structs"
)

// The limits on a request's body, which docs/limits.md lists.
const (
	maxJobBody   = 32 << 20
	maxNodeBody  = 16 << 20
	maxOtherBody = 1 << 20
	// maxObjects bounds memory: the two bytes of "{}" can decode to hundreds.
	maxObjects = 500_000
)

const maxPooledBytes = 256 << 10

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func borrowBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func returnBuffer(b *bytes.Buffer) {
	if b.Cap() <= maxPooledBytes {
		b.Reset()
		buffers.Put(b)
	}
}

// decode reads a JSON body of at most limit bytes.
func (c *call) decode(limit int64, into any) error {
	return c.decodeWith(limit, func(body []byte) error { return json.Unmarshal(body, into) })
}

// decodeWith checks a body's size before it is decoded. The decoder must not keep it.
func (c *call) decodeWith(limit int64, decode func(body []byte) error) error {
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	if err := c.readBody(limit, buffer); err != nil {
		return err
	}
	body := bytes.TrimPrefix(buffer.Bytes(), []byte("\uFEFF"))
	if text := bytes.TrimSpace(body); len(text) == 0 || string(text) == "null" {
		return structs.ErrInvalid.Withf("body: missing; send a JSON object")
	}
	if len(body) > 2*maxObjects && countObjects(body) > maxObjects {
		return errTooLarge.Withf("body: more than %d JSON objects", maxObjects)
	}
	if err := decode(body); err != nil {
		return explainJSON(err)
	}
	return nil
}

// decodeOptional reads the small body of a route that can do without one.
func (c *call) decodeOptional(into any) error {
	if c.r.ContentLength == 0 {
		return nil
	}
	return c.decode(maxOtherBody, into)
}

func (c *call) readBody(limit int64, into *bytes.Buffer) (err error) {
	tooLarge := c.r.ContentLength > limit
	if !tooLarge {
		meter := &c.pass().meter
		meter.From = http.MaxBytesReader(c.w, c.r.Body, limit)
		_, err = into.ReadFrom(meter)
		_, tooLarge = errors.AsType[*http.MaxBytesError](err)
	}
	switch {
	case tooLarge:
		return errTooLarge.Withf("body: larger than this route's limit of %d MiB", limit>>20)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errTooSlow.Withf("body: not all there after %v", bodyTimeout)
	case errors.Is(err, structs.ErrOverloaded):
		*into = bytes.Buffer{}
		c.skipBody(limit)
	case err != nil:
		return structs.ErrInvalid.Withf("body: %v", err)
	}
	return err
}

// skipBody lets a refusal be read: many clients read nothing until they have sent all.
func (c *call) skipBody(limit int64) { _, _ = io.CopyN(io.Discard, c.r.Body, limit) }

func countObjects(body []byte) (count int) {
	inString := false
	for i := 0; i < len(body); i++ {
		switch b := body[i]; {
		case b == '\\':
			i++
		case b == '"':
			inString = !inString
		case b == '{' && !inString:
			count++
		}
	}
	return count
}

func explainJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return structs.ErrInvalid.Withf("%s: expected %s, not a JSON %.40s", cmp.Or(wrong.Field, "body"), describeType(wrong.Type), wrong.Value)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return structs.ErrInvalid.Withf("body: not JSON at byte %d: %v", syntax.Offset, err)
	}
	return structs.ErrInvalid.Withf("body: %.200s", err.Error())
}

// withoutEmbedded takes the names of embedded structs, which no client wrote,
// out of the path in an error from decoding into a type.
func withoutEmbedded(err error, t reflect.Type) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	var written []string
	for name := range strings.SplitSeq(wrong.Field, ".") {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			return err
		}
		field, found := t.FieldByName(name)
		if !found {
			return err
		}
		if t = field.Type; !field.Anonymous {
			written = append(written, name)
		}
	}
	wrong.Field = strings.Join(written, ".")
	return wrong
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	default:
		return "a number of type " + t.Kind().String()
	}
}
