package runner

import (
	"testing"

	"github.com/drover-sched/drover/agent/internal/fallback"
	"github.com/drover-sched/drover/agent/internal/templates"
	"github.com/drover-sched/drover/internal/testutil/stored"
)

func TestEveryStoredFieldStillReads(t *testing.T) {
	stored.Check(t, stored.Records{"progress": record{}, "good version": fallback.Version{}, "good templates": []templates.Rendering{}})
}
