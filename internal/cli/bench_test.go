package cli

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/bench"
)

func TestProgressRedrawsOnlyOnATerminal(t *testing.T) {
	play := func(terminal bool) (string, string) {
		var stdout, stderr strings.Builder
		meter := &progressMeter{app: &app{process: Process{Stdout: &stdout, Terminal: terminal}, err: newPrinter(&stderr)}}
		for _, done := range []int{0, 1, 5, 10} {
			meter.show(bench.Progress{Workload: "bulk", Step: "placing", Done: done, Total: 10})
		}
		meter.erase()
		return stdout.String(), stderr.String()
	}
	stdout, stderr := play(false)
	must.Eq(t, "", stdout)
	must.Eq(t, "bulk: placing\nbulk: placing, 50%\n", stderr)

	stdout, stderr = play(true)
	const halfway = "[##########          ]  50% bulk: placing"
	must.StrContains(t, stdout, "\r"+halfway+"\r")
	must.StrHasSuffix(t, "\r"+strings.Repeat(" ", len(halfway))+"\r", stdout)
	must.StrNotContains(t, stdout+stderr, "\n")
}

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
