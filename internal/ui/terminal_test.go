package ui

import (
	"testing"

	"github.com/shoenig/test/must"
)

func TestTerminalSequencesAreRemovedWhereverAReadEnds(t *testing.T) {
	for log, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m [kept] \x1b[2Kü\x1b[\nnext":                      "red [kept] ü\nnext",
		"\x1b(B\x1b[mreset \x1b7saved":                                         "reset saved",
		"\x1b]0;tïtle\aa \x1b]8;;http://example.com\x1b\\link\x1b]8;;\x1b\\ b": "a link b",
		"\x1b]never ended\nnext":                                               "\nnext",
		"nul\x00 bell\a\tdel\x7f \xff":                                         "nul bell\tdel \xff",
		"10%\r\x1b[K50%\r\r\n\ndone\r\n":                                       "10%\n50%\n\ndone\n",
	} {
		for cut := range len(log) {
			var filter terminalFilter
			must.Eq(t, want, string(filter.strip([]byte(log[:cut])))+string(filter.strip([]byte(log[cut:]))))
		}
	}
}
