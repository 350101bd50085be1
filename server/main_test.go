package server_test

import (
	"flag"
	"log"
	"testing"
)

// TestMain runs more tests at once than a small machine has cores, unless -parallel says
// otherwise. The parallel ones spend most of their time waiting for elections.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
