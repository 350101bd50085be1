//go:build linux

package runner

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/internal/taskfs"
)

func TestOwnersByNameAndNumber(t *testing.T) {
	for name, want := range map[string]*taskfs.Owner{
		"root": {}, "0": {}, "root:7": {GID: 7}, "7:root": {UID: 7}, "54321": {UID: 54321, GID: 54321},
		"only-in-the-image": nil, "root:only-in-the-image": nil,
	} {
		must.Eq(t, want, lookUpOwner(name), must.Sprint(name))
	}
}
