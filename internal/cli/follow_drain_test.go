package cli

import (
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"
)

func TestADrainIsFollowedUntilWhatItMarkedHasExited(t *testing.T) {
	alloc := &api.Allocation{DesiredStatus: "run", ClientStatus: "running"}
	must.False(t, hasYetToExit(alloc))
	alloc.DesiredTransition.Migrate = new(true)
	must.True(t, hasYetToExit(alloc))
	for _, status := range []string{"complete", "unknown"} {
		alloc.ClientStatus = status
		must.False(t, hasYetToExit(alloc))
	}
}
