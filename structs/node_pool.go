package structs

// The node pools that always exist.
const (
	DefaultNodePool = "default" // of a node or a job that names none
	AllNodePools    = "all"     // for jobs that may run in any pool
)

// NodePool is a set of nodes that only the jobs naming it may use. A node that
// names a new pool creates it.
type NodePool struct {
	Name        string            // letters, digits, dashes and underscores
	Description string            // for people
	Meta        map[string]string // free-form labels
	Algorithm   Algorithm         // empty means the cluster's
	// MemoryOversubscription, unless nil, overrides the cluster's setting.
	MemoryOversubscription *bool
	CreateIndex            uint64 // of the change that created it
	ModifyIndex            uint64 // of the last change to it
}

// Copy returns a deep copy.
func (p *NodePool) Copy() *NodePool { return deepCopy(p) }
