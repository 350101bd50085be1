package suggest

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

func TestClosest(t *testing.T) {
	choices := []string{"service", "batch", "system", "sysbatch", "is", "job", "revert"}
	for word, want := range map[string]string{
		"servce": "service", "BATCH": "batch", "sytsem": "system", "sysbach": "sysbatch",
		"jbo": "job", "ojb": "job", "boj": "", "restart": "", "json": "",
		"cron": "", "": "", "x": "", strings.Repeat("batch", 1000): "",
	} {
		got, found := Closest(word, choices)
		must.Eq(t, want, got)
		must.Eq(t, want != "", found)
	}
}

func TestHintPrefersTheEarliestOfEquals(t *testing.T) {
	must.Eq(t, ` (did you mean "port1"?)`, Hint("port", []string{"port1", "port2"}))
	must.Eq(t, "", Hint("port", nil))
}
