package structs

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shoenig/test/must"
)

// The plain twin is the list of claims.
func TestUsageHoldsWhatIsClaimed(t *testing.T) {
	random, ips := rand.New(rand.NewPCG(1, 2)), []string{"10.0.0.1", "10.0.0.2"}
	var used Usage
	var held []*Claims
	for range 500 {
		if i := random.IntN(8); i < len(held) {
			used, held = used.Without(Size{}, held[i]), slices.Delete(held, i, i+1)
		} else {
			claims := &Claims{}
			for range random.IntN(5) {
				claims.Ports = append(claims.Ports, PortClaim{IP: ips[random.IntN(2)], Port: maxPort - random.IntN(8), Shared: random.IntN(5) == 0})
			}
			used, held = used.With(Size{}, claims), append(held, claims)
		}
		for n := range 16 {
			want := PortClaim{IP: ips[n%2], Port: maxPort - n/2}
			claimed := slices.ContainsFunc(held, func(c *Claims) bool { return slices.Contains(c.Ports, want) })
			must.EqOp(t, claimed, used.HoldsPort(want.IP, want.Port))
		}
	}
}
