package codec

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	library "github.com/hashicorp/go-msgpack/v2/codec"
	"github.com/shoenig/test/must"
	"github.com/tinylib/msgp/msgp"
	"pgregory.net/rapid"

	"github.com/drover-sched/drover/structs"
)

type record struct {
	Text     string
	Small    int8
	Count    uint64
	Ratio    float64
	On       bool
	Raw      []byte
	Optional *uint64
	Pair     [2]string
	Sizes    []structs.Size
	Port     *structs.Port
	Texts    map[string]string
	ByNumber map[uint64]*structs.Size

	A, B, C, D, E, F int // so that it needs the longer header
}

func decoded[T any](t must.T, data []byte) (value T) {
	d := NewDecoder(data)
	must.NoError(t, d.Decode(&value))
	must.False(t, d.More())
	return value
}

// sameJSON takes an empty list or map for a missing one, as the codec does.
func sameJSON(t must.T, want, got any) {
	text := func(value any) string {
		data, err := json.Marshal(value)
		must.NoError(t, err)
		for _, empty := range []string{`:[]`, `:{}`, `:""`} {
			data = bytes.ReplaceAll(data, []byte(empty), []byte(":null"))
		}
		return strings.ReplaceAll(string(data), ":-0,", ":0,")
	}
	must.Eq(t, text(want), text(got))
}

// The plain twin is a general-purpose MessagePack library.
func TestAgreesWithALibrary(t *testing.T) {
	handle := &library.MsgpackHandle{WriteExt: true}
	for seed := range 300 {
		want := rapid.Make[record]().Example(seed)
		data := Append(nil, &want)
		got := decoded[record](t, data)
		sameJSON(t, want, got)
		must.Eq(t, data, Append(nil, got))

		var theirs record
		must.NoError(t, library.NewDecoderBytes(data, handle).Decode(&theirs))
		sameJSON(t, want, theirs)
		var written []byte
		must.NoError(t, library.NewEncoderBytes(&written, handle).Encode(&want))
		sameJSON(t, want, decoded[record](t, written))
	}
}

func TestTimesAreExactAndInUTC(t *testing.T) {
	for _, want := range []time.Time{{}, time.Unix(0, 0), time.Unix(1e9, 7), time.Unix(-1e9, 999), time.Unix(1e11, 1)} {
		must.EqOp(t, want.UTC(), decoded[time.Time](t, Append(nil, want)))
	}
}

func TestFieldsComeAndGo(t *testing.T) {
	type before struct {
		Gone []map[string]string
		B, A int
	}
	type after struct{ A, New, B int }
	must.Eq(t, after{A: 2, B: 1}, decoded[after](t, Append(nil, before{[]map[string]string{{"k": "v"}}, 1, 2})))
}

func TestFaultyDataIsRefused(t *testing.T) {
	whole := Append(nil, record{Text: "x", Sizes: []structs.Size{{CPU: 1}}, Texts: map[string]string{"k": "v"}})
	for cut := range whole {
		must.Error(t, NewDecoder(whole[:cut]).Decode(new(record)))
	}
	must.ErrorContains(t, NewDecoder(Append(nil, struct{ Small int }{300})).Decode(new(record)), "Small: 300 does not fit")
	must.ErrorContains(t, NewDecoder(Append(nil, struct{ Text int }{1})).Decode(new(record)), "Text: ")
	must.Error(t, NewDecoder(msgp.AppendArrayHeader(nil, 1<<31)).Decode(new([]int)))

	empties := Append(nil, make([]struct{}, 20_000))
	must.NoError(t, NewDecoder(empties).Decode(new([]structs.Task)))
	d := NewDecoder(empties)
	d.Distrust()
	must.ErrorIs(t, d.Decode(new([]structs.Task)), errTooLarge)
}

func TestAbsurdDepthIsRefused(t *testing.T) {
	nested := func(depth int) *Decoder {
		level := msgp.AppendString(msgp.AppendMapHeader(nil, 1), "Spare")
		return NewDecoder(msgp.AppendMapHeader(bytes.Repeat(level, depth), 0))
	}
	must.NoError(t, nested(maxDepth).Decode(new(structs.Claims)))
	for _, depth := range []int{maxDepth + 1, 4_000_000} {
		must.EqError(t, nested(depth).Decode(new(structs.Claims)), "reading structs.Claims: it is nested more than 1000 deep")
	}
	wide := slices.Repeat([]*structs.Claims{{}}, 2*maxDepth)
	must.SliceLen(t, len(wide), decoded[[]*structs.Claims](t, Append(nil, wide)))
}

func FuzzDecode(f *testing.F) {
	f.Add(Append(nil, structs.Job{ID: "web", Meta: map[string]string{"k": "v"}, Groups: []*structs.Group{{Name: "app", Count: 2}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var job structs.Job
		if NewDecoder(data).Decode(&job) == nil {
			once := decoded[structs.Job](t, Append(nil, job))
			must.True(t, reflect.DeepEqual(once, decoded[structs.Job](t, Append(nil, once))))
		}
	})
}
