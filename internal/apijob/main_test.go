package apijob

import (
	"testing"

	"github.com/drover-sched/drover/internal/testutil/seeded"
)

func TestMain(m *testing.M) { seeded.Run(m) }
