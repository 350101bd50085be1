package scheduler

import (
	"math"
	"slices"

	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/structs"
)

// score ranks a node for one allocation, exactly and in integers. What the job
// asks for always outranks what the scheduler would like:
//
//	wanted = history - maintenance + affinities - spreads
//	local  = fit - crowding, then the older node
type score struct {
	wanted int64
	local  int64
}

// noScore is that of a node without room.
var noScore = score{wanted: math.MinInt64}

func (s score) beats(other score) bool {
	return s.wanted > other.wanted || s.wanted == other.wanted && s.local > other.local
}

const (
	shareBits = 40
	fitBits   = 16
	fitScale  = 1 << fitBits // a perfect fit
	slotBits  = 24
	slotMask  = 1<<slotBits - 1

	// percent is the unit of wanted: an affinity's weight of 1, or a spread's
	// for each allocation that a value is over its share.
	percent = 100
	// historyWeight outranks any sum of affinities and spreads.
	historyWeight = 1 << 50
	// maintenanceWeight does too, and makes a node with a window ahead the last choice for a service.
	maintenanceWeight = historyWeight / 2
)

func localScore(value, slot int) int64 { return int64(value)<<slotBits | int64(slotMask-slot) }

func (s score) slot() int { return slotMask - int(s.local&slotMask) }

func roomOf(node *structs.Node, used structs.Usage) room {
	all := node.Allocatable()
	return room{
		free: all.Minus(used.Size), coreMHz: node.CoreMHz(),
		perCPU: 1 << shareBits / max(1, all.CPU), perMemMB: 1 << shareBits / max(1, all.MemoryMB),
	}
}

// fit is from 0 to fitScale, and higher the better the algorithm likes a node
// after a placement. Squaring the free shares makes packing favour a node whose
// CPU and memory run out together, so that neither is stranded.
func (r *room) fit(size structs.Size, algorithm structs.Algorithm) int {
	cpu := (r.free.CPU - size.CPU) * r.perCPU >> (shareBits - fitBits)
	memory := (r.free.MemoryMB - size.MemoryMB) * r.perMemMB >> (shareBits - fitBits)
	emptiness := (cpu*cpu + memory*memory) >> (fitBits + 1)
	if algorithm == structs.AlgorithmSpread {
		return emptiness
	}
	return fitScale - emptiness
}

// crowded lowers the fit of a node that already has copies of the group. Those
// copies no longer count in its favour, and each costs its share of the group.
func crowded(fit, copies, count int) int {
	if copies == 0 {
		return fit
	}
	return fit/(copies+1) - fitScale*(copies+1)/max(1, count)
}

// affinitiesOf returns those of the job, the group and its tasks.
func affinitiesOf(job *structs.Job, group *structs.Group) []structs.Affinity {
	all := slices.Concat(job.Affinities, group.Affinities)
	for _, task := range group.Tasks {
		all = append(all, task.Affinities...)
	}
	return all
}

// history returns what an allocation's past says of some nodes: it shuns those
// where it failed, the last most of all. One that keeps data on its node seeks
// that node instead, until it has failed there twice.
func history(group *structs.Group, previous *structs.Allocation, retries []structs.Retry) map[string]int64 {
	var biases map[string]int64
	if len(retries) > 0 {
		biases = make(map[string]int64, len(retries))
		for _, retry := range retries {
			biases[retry.NodeID] = -historyWeight
		}
		biases[retries[len(retries)-1].NodeID] = -2 * historyWeight
	}
	if previous == nil || !group.Disk.Sticky && !group.Disk.Migrate && !volumeuse.AnySticky(group) {
		return biases
	}
	earlier := retries[:max(0, len(retries)-1)]
	if slices.ContainsFunc(earlier, func(retry structs.Retry) bool { return retry.NodeID == previous.NodeID }) {
		return biases
	}
	if biases == nil {
		biases = map[string]int64{}
	}
	biases[previous.NodeID] = historyWeight
	return biases
}

// heft puts sizes in a rough order, where either dimension may be the larger.
func heft(size structs.Size) int { return size.CPU + size.MemoryMB }
