package ids_test

import (
	"regexp"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/ids"
)

func TestASeedReplays(t *testing.T) {
	a, b := ids.Seeded(1, 2), ids.Seeded(1, 2)
	must.EqOp(t, a.New(), b.New())
	must.EqOp(t, a.Fork().New(), b.Fork().New())
	must.NotEqOp(t, ids.Seeded(1, 2).New(), ids.Seeded(1, 3).New())
}

func TestIDsAreDistinctUUIDsWithMixedLeads(t *testing.T) {
	uuid := regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	source, seen, leads := ids.Seeded(0, 0), map[string]bool{}, map[byte]int{}
	for range 4000 {
		fork := source.Fork()
		for _, id := range []string{source.New(), source.New(), fork.New(), fork.New()} {
			must.RegexMatch(t, uuid, id)
			seen[id] = true
			leads[id[0]]++
		}
	}
	must.MapLen(t, 16_000, seen)
	for _, count := range leads {
		must.Between(t, 850, count, 1150)
	}
}
