package explain_test

import (
	"testing"

	"github.com/drover-sched/drover/internal/testutil/script"
)

func TestScripts(t *testing.T) { script.RunAll(t) }
