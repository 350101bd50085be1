package match

import (
	"flag"
	"log"
	"testing"
)

// TestMain fixes the property tests' seed. Try others with -rapid.seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
