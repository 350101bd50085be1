package explain

import (
	"fmt"
	"strings"

	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// phrases say what is wrong with a node. A %q stands for the obstacle's Name.
var phrases = map[structs.ObstacleKind]string{
	structs.ObstacleNotReady:     "is not ready",
	structs.ObstacleIneligible:   "is ineligible",
	structs.ObstacleDraining:     "is draining",
	structs.ObstacleMaintenance:  "is in a maintenance window",
	structs.ObstaclePool:         "is in another node pool",
	structs.ObstacleDatacenter:   "is in another datacenter",
	structs.ObstacleDriver:       "has no healthy %q driver",
	structs.ObstacleNetwork:      "has no host network %q",
	structs.ObstacleVolume:       "has no usable volume %q",
	structs.ObstacleNoDevices:    "lacks the devices",
	structs.ObstacleNoCustom:     "has no %q",
	structs.ObstacleDevices:      "has too few of the devices free",
	structs.ObstaclePort:         "has the static port %q taken",
	structs.ObstacleDynamicPorts: "has too few dynamic ports free",
	structs.ObstacleMaxAllocs:    "has as many allocations as it allows",
	structs.ObstacleFallback:     "has an earlier allocation that is yet to exit",
	structs.ObstacleReserved:     "has its room reserved",
}

// reasonedPhrases are followed by the obstacle's Name, unless that is veiled.
var reasonedPhrases = map[structs.ObstacleKind]string{
	structs.ObstaclePinned:      "does not have its sticky volume",
	structs.ObstaclePlugin:      "is refused by a plug-in",
	structs.ObstacleProcurer:    "cannot procure a resource",
	structs.ObstacleVolumeInUse: "has a volume in use",
}

var units = map[structs.ObstacleKind]string{
	structs.ObstacleCPU: "MHz short of cpu", structs.ObstacleMemory: "MB short of memory", structs.ObstacleDisk: "MB short of disk",
}

func phrase(o structs.Obstacle) string {
	switch format := phrases[o.Kind]; {
	case strings.Contains(format, "%"):
		return words.Aside(fmt.Sprintf(format, o.Name), o.Has)
	case format != "":
		return words.Aside(format, o.Has)
	case reasonedPhrases[o.Kind] != "":
		return words.Aside(reasonedPhrases[o.Kind], o.Name)
	case units[o.Kind] != "":
		return fmt.Sprintf("is %d %s", o.Short, units[o.Kind])
	case o.Kind == structs.ObstacleCores:
		return "is " + words.Count(o.Short, "core") + " short"
	case o.Kind == structs.ObstacleCustom:
		return fmt.Sprintf("is %d short of %q", o.Short, o.Name)
	case o.Has == "" || o.Constraint.Operator == structs.OpDistinctHosts:
		return "fails the constraint " + rule(o.Constraint)
	}
	return fmt.Sprintf("fails the constraint %s (it has %.80q)", rule(o.Constraint), o.Has)
}

func rule(c structs.Constraint) string {
	if c.Operator == structs.OpDistinctHosts {
		return c.Operator
	}
	return strings.TrimSpace(c.String())
}
