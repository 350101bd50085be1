// Package seeded fixes the seed of property tests. It imports nothing of drover's, so that any package can use it.
package seeded

import (
	"flag"
	"testing"
)

// Run is the TestMain of a package with property tests. Try other seeds with -rapid.seed.
func Run(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
