package structs

// NodeCall heads a call to a node. It is all that a server needs in order to
// authorise and route the call, and the node acts on no other method or allocation.
type NodeCall struct {
	Method NodeMethod // what is asked
	// A method on an allocation needs AllocID, in full, and the server finds its
	// node. Any other needs NodeID, and takes no AllocID.
	AllocID string
	NodeID  string // in full
}

// NodeMethod is something that a node can be asked. Package remote calls each.
type NodeMethod string

// The methods on an allocation.
const (
	MethodLogs      NodeMethod = "Alloc.Logs"      // read a task's output
	MethodListFiles NodeMethod = "Alloc.ListFiles" // list a folder
	MethodStatFile  NodeMethod = "Alloc.StatFile"  // describe a file
	MethodReadFile  NodeMethod = "Alloc.ReadFile"  // read a file
	MethodExec      NodeMethod = "Alloc.Exec"      // run a command beside a task
	MethodRestart   NodeMethod = "Alloc.Restart"   // restart tasks in place
	MethodSignal    NodeMethod = "Alloc.Signal"    // send a signal to tasks
	MethodChecks    NodeMethod = "Alloc.Checks"    // read the latest results of its checks
	MethodUsage     NodeMethod = "Alloc.Usage"     // measure its tasks
)

// The methods on a node as a whole.
const (
	MethodHostUsage NodeMethod = "Node.Usage"     // measure the machine
	MethodMeta      NodeMethod = "Node.Meta"      // read its metadata
	MethodSetMeta   NodeMethod = "Node.SetMeta"   // change its dynamic metadata
	MethodReconcile NodeMethod = "Node.Reconcile" // compare what it runs with what the server believes
)

// Validate checks that the method is known, and is given the subject that it acts on.
func (c NodeCall) Validate() error {
	switch c.Method {
	case MethodLogs, MethodListFiles, MethodStatFile, MethodReadFile, MethodExec, MethodRestart, MethodSignal, MethodChecks, MethodUsage:
		if c.AllocID == "" {
			return ErrInvalid.Withf("%s needs an allocation's ID", c.Method)
		}
	case MethodHostUsage, MethodMeta, MethodSetMeta, MethodReconcile:
		if c.NodeID == "" || c.AllocID != "" {
			return ErrInvalid.Withf("%s needs a node's ID, and takes no allocation's", c.Method)
		}
	default:
		return ErrInvalid.Withf("nodes have no method %.80q; the caller may be a newer release", c.Method)
	}
	return nil
}
