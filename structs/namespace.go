package structs

// DefaultNamespace always exists, and holds whatever names no other.
const DefaultNamespace = "default"

// Namespace holds jobs whose IDs are distinct.
type Namespace struct {
	Name        string            // letters, digits and dashes
	Description string            // for people
	Meta        map[string]string // free-form labels
	Quota       Quota             // the zero value limits nothing
	Weight      int               // of its share of a full cluster; 0 means 1
	CreateIndex uint64            // of the change that created it
	ModifyIndex uint64            // of the last change to it
}

// Copy returns a deep copy.
func (n *Namespace) Copy() *Namespace { return deepCopy(n) }

// NamespaceUpdate is a namespace whose Quota and Weight, if nil, stay as they are.
type NamespaceUpdate struct {
	Name        string            // of the namespace, which is created if need be
	Description string            // replaces what it had
	Meta        map[string]string // likewise
	Quota       *Quota            // nil keeps it
	Weight      *int              // nil keeps it
}
