package shim

import (
	"testing"

	"github.com/drover-sched/drover/internal/testutil/stored"
)

// A shim outlives an upgrade, so its messages last as its record does.
func TestEveryStoredFieldStillReads(t *testing.T) {
	stored.Check(t, stored.Records{"record": record{}, "request": request{}, "reply": reply{}})
}
