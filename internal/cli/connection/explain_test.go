package connection

import (
	"errors"
	"net"
	"testing"

	"github.com/shoenig/test/must"
)

func TestTheCureForSilenceSuitsTheAddress(t *testing.T) {
	for address, want := range map[string]string{
		"localhost:4646":         "drover agent -dev",
		"[::1]:4646":             "drover agent -dev",
		"https://127.0.0.1:4646": "another server of the cluster",
		"10.0.0.1:4646":          "another server of the cluster",
		"https://10.0.0.1":       "has no port",
	} {
		target, err := (&Flags{address: address}).Target(func(string) string { return "" })
		must.NoError(t, err)
		must.ErrorContains(t, target.Explain(&net.OpError{Op: "dial", Err: errors.New("refused")}), want)
	}
}
