package ui

import (
	"testing"

	"github.com/shoenig/test/must"
)

func TestTerminalSequencesAreRemovedWhereverAReadEnds(t *testing.T) {
	const log = "\x1b[1;31mred\x1b[0m [kept] \x1b[2Kü\x1b[\nnext"
	for cut := range len(log) {
		var filter escapeFilter
		must.Eq(t, "red [kept] ü\nnext", string(filter.strip([]byte(log[:cut])))+string(filter.strip([]byte(log[cut:]))))
	}
}
