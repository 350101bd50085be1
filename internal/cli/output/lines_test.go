package output

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
	"pgregory.net/rapid"
)

func TestLinesAreWholeAndMarked(t *testing.T) {
	var out strings.Builder
	lines := New(&out).Lines("stdout")
	for _, piece := range []string{"one\nt", "wo <\x1b\n\n\xff\nend"} {
		_, err := io.WriteString(lines, piece)
		must.NoError(t, err)
	}
	must.NoError(t, lines.Flush())
	must.Eq(t, `{"Stream":"stdout","Text":"one\n"}
{"Stream":"stdout","Text":"two <\u001b\n"}
{"Stream":"stdout","Text":"\n"}
{"Stream":"stdout","Bytes":"/wo="}
{"Stream":"stdout","Text":"end"}
`, out.String())
}

func TestLongLineIsCutBetweenCharacters(t *testing.T) {
	var out strings.Builder
	_, err := io.WriteString(New(&out).Lines("stdout"), strings.Repeat("世", maxLineBytes))
	must.NoError(t, err)
	must.Eq(t, 3, strings.Count(out.String(), `"Text"`))
	must.StrNotContains(t, out.String(), `"Bytes"`)
}

func TestLinesLoseNoByte(t *testing.T) {
	odd := []string{"\n", "\r\n", "\x9b", "\u009b", "\u202e", "\U000e0041", "\xe4\xb8", strings.Repeat("x", maxLineBytes-1)}
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.SampledFrom(odd)), 0, 6).Draw(t, "pieces")
		var out bytes.Buffer
		lines := New(&out).Lines("stdout")
		for _, piece := range pieces {
			_, err := io.WriteString(lines, piece)
			must.NoError(t, err)
		}
		must.NoError(t, lines.Flush())
		var back string
		for encoded := range bytes.Lines(out.Bytes()) {
			var l line
			must.NoError(t, json.Unmarshal(encoded, &l))
			back += l.Text + string(l.Bytes)
		}
		must.Eq(t, strings.Join(pieces, ""), back)
	})
}
