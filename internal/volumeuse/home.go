package volumeuse

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/drover-sched/drover/internal/constraint"
	"github.com/drover-sched/drover/structs"
)

// requirement is one thing that a new volume needs of a node.
type requirement struct {
	unmet string // the cause that is given for a node that fails it
	holds func(*structs.Node) bool
}

func requirementsOf(spec *structs.VolumeSpec) []requirement {
	all := []requirement{
		{"not ready and eligible", func(node *structs.Node) bool { return spec.NodeID != "" || node.Schedulable() }},
		{fmt.Sprintf("not in node pool %q", spec.Pool), func(node *structs.Node) bool {
			return spec.Pool == "" || spec.Pool == structs.AllNodePools || spec.Pool == node.Pool
		}},
		{"already has a volume of that name", func(node *structs.Node) bool {
			other, found := node.Volume(spec.Namespace, spec.Name)
			return !found || spec.ID != "" && other.ID == spec.ID
		}},
	}
	for _, c := range spec.Constraints {
		all = append(all, requirement{c.String(), constraint.OnNodes(c)})
	}
	return all
}

// Home chooses the node for a valid volume: of those that suit it, the one with the fewest
// volumes, and those of the default pool first. It counts the others by what rules each out.
func Home(spec *structs.VolumeSpec, nodes iter.Seq[*structs.Node]) (best *structs.Node, refused map[string]int) {
	needs, refused := requirementsOf(spec), map[string]int{}
	for node := range nodes {
		if i := slices.IndexFunc(needs, func(r requirement) bool { return !r.holds(node) }); i >= 0 {
			refused[needs[i].unmet]++
		} else if best == nil || betterHome(node, best) {
			best = node
		}
	}
	return best, refused
}

func betterHome(a, b *structs.Node) bool {
	if usual := a.Pool == structs.DefaultNodePool; usual != (b.Pool == structs.DefaultNodePool) {
		return usual
	}
	return cmp.Or(cmp.Compare(len(a.Volumes), len(b.Volumes)), cmp.Compare(a.CreateIndex, b.CreateIndex)) < 0
}
