//go:build linux

package agent_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func TestATemplateIsToldWhichVariableItMayNotRead(t *testing.T) {
	c := newClusterWith(t, server.Config{ACL: server.ACLConfig{Enabled: true}})
	c.startAgent()
	job, _ := templated(structs.Template{Data: `{{ keyOrDefault "app/colour" "grey" }}`})
	c.submit(job)
	failed := c.allocThat(func(a *structs.Allocation) bool { return a.Client == structs.ClientFailed })
	must.StrContains(t, eventOf(failed, "Template"), `task "main" of job "job" lacks read on variable "app" in namespace "default"; attach a policy`)
}

func TestTheNextAgentKnowsThatItsServersWantTokens(t *testing.T) {
	c := newClusterWith(t, server.Config{ACL: server.ACLConfig{Enabled: true}})
	must.NoError(t, c.startAgent().Close())
	must.NoError(t, c.server.Close())
	_, err := c.startAgent().Admit(t.Context(), structs.AgentRequest{})
	must.ErrorIs(t, err, structs.ErrUnavailable)
}
