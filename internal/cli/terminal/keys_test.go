package terminal

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/shoenig/test/must"
)

func TestEscapeSequences(t *testing.T) {
	for typed, want := range map[string]string{
		"ls ~.\r": "ls ~.\r", "~~.": "~.", "~/bin\r": "~/bin\r", "~": "~", "~.more": "<left>", "ls\r~.": "ls\r<left>",
	} {
		var left string
		keys := WatchEscape(iotest.OneByteReader(strings.NewReader(typed)), '~', func() { left = "<left>" })
		passed, err := io.ReadAll(keys)
		must.NoError(t, err)
		must.Eq(t, want, string(passed)+left)
	}
}
