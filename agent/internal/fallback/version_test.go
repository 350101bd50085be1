package fallback

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestVersionNeedsAllThatItHadToBeHeldAsSpare(t *testing.T) {
	had := structs.Claims{
		Ports: []structs.PortClaim{{IP: "10.0.0.1", Port: 80}},
		Cores: []structs.CoreClaim{{Task: "web", IDs: []int{2}}},
	}
	size := structs.Size{MemoryMB: 100}
	good, held := Version{Size: size, Claims: had}, &structs.Fallback{Reserved: true, Spare: size}
	for want, alloc := range map[string]structs.Allocation{
		"":                    {Fallback: held, Claims: &structs.Claims{Spare: &structs.Claims{Spare: &had}}},
		"room":                {Fallback: &structs.Fallback{}, Claims: &had},
		"memory":              {Fallback: &structs.Fallback{Reserved: true}, Claims: &structs.Claims{Spare: &had}},
		"port 80 on 10.0.0.1": {Fallback: held, Claims: &had},
		"core 2":              {Fallback: held, Claims: &structs.Claims{Spare: &structs.Claims{Ports: had.Ports}}},
	} {
		must.Eq(t, want, good.Lacks(&alloc))
	}
}
