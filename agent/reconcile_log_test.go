package agent

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestAFollowUpDoesNotWarnAgain(t *testing.T) {
	var text strings.Builder
	log := hclog.New(&hclog.LoggerOptions{Output: &text})
	findings := []structs.Finding{{AllocID: "slow", Verdict: structs.VerdictOrphan, Action: "stop it"}, {AllocID: "fine"}}

	unsettled := logUnsettled(log, findings, nil)
	must.Eq(t, []string{"slow"}, logUnsettled(log, findings, unsettled))
	must.Eq(t, 1, strings.Count(text.String(), "disagree"))
}
