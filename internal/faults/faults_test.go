//go:build linux

package faults

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/shoenig/test"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/cli"
)

var (
	faultCount  = flag.Int("faults", 0, "the least number of faults; the shortest run has a few")
	serverCount = flag.Int("servers", 3, "3 or 5")
	seed        = flag.Uint64("seed", 1, "chooses the faults, and the clients' requests")
	keep        = flag.Bool("keep", false, "keep the logs and data even if the test passes")
)

// TestMain puts the real command on the PATH.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"drover": func() { os.Exit(cli.Main()) }})
}

func TestAClusterKeepsItsPromisesThroughFaults(t *testing.T) {
	t.Parallel()
	const nodes = 3
	must.SliceContains(t, []int{3, 5}, *serverCount)
	c := startCluster(t, *serverCount, nodes)
	watch, l := watchNodes(c.awaitNodes()), c.startLoad(*seed)
	rounds := schedule(*seed, *faultCount, *serverCount, nodes)
	for _, r := range rounds {
		victims := c.suffer(r)
		test.NoError(t, watch.check(c.awaitNodes(), victims))
	}
	l.stop()

	books := l.settle()
	test.NoError(t, books.check())
	l.readBack()
	test.NoError(t, l.history.check(c.folder))
	c.eventually("the replicas are equal", c.compareReplicas)

	installed := c.countInLogs("caught up by snapshot")
	t.Logf("%d faults, %d terms of leadership, %d snapshots sent; %v; %d submissions, %d dispatches, %d tasks run",
		countFaults(rounds), c.countInLogs("this server leads"), installed, l.history,
		len(books.submitted), len(books.dispatched), strings.Count(books.runs, "\n"))
	test.SliceNotEmpty(t, books.submitted)
	test.MapNotEmpty(t, books.dispatched)
	if countFaults(rounds) > countFaults(opening(*serverCount)) { // A slow machine may write too little in the shortest run.
		test.Positive(t, installed, test.Sprint("no server had to catch up by snapshot"))
	}
}
