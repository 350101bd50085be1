package docker

import (
	"testing"

	"github.com/drover-sched/drover/internal/testutil/stored"
)

func TestEveryStoredFieldStillReads(t *testing.T) {
	stored.Check(t, stored.Records{"output": checkpoint{}})
}
