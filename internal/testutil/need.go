package testutil

import (
	"os"
	"testing"
)

// Need skips a test that lacks something, such as root or a container engine.
// With DROVER_TEST_NO_SKIP set, as .ci/run has it, the test fails instead.
func Need(t testing.TB, have bool, what string) {
	t.Helper()
	switch {
	case have:
	case os.Getenv("DROVER_TEST_NO_SKIP") != "":
		t.Fatalf("this test needs %s, and DROVER_TEST_NO_SKIP is set", what)
	default:
		t.Skipf("this test needs %s", what)
	}
}
