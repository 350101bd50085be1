package cli

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/bench"
)

func TestFigureText(t *testing.T) {
	for want, figure := range map[string]bench.Figure{
		"52345 per s":                    {Value: new(52345.4), Unit: "per s"},
		"12.3 ms":                        {Value: new(12.34), Unit: "ms"},
		"0.012 s":                        {Value: new(0.0123), Unit: "s"},
		"2":                              {Value: new(2.0)},
		"not available on this platform": {Unit: "MiB"},
	} {
		must.Eq(t, want, figureText(figure))
	}
}
