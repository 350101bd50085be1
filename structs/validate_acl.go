package structs

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/drover-sched/drover/internal/ids"
)

const (
	maxACLTextBytes = 256 // of a description, or a token's name
	maxACLLinks     = 256 // of a token's or a role's policies, or a token's roles
)

var aclName = regexp.MustCompile(`^[a-zA-Z0-9-]{1,128}$`)

// Validate checks all of a policy but its rules.
func (p *ACLPolicy) Validate() error {
	switch w := p.Workloads; {
	case p.Name == "self":
		return ErrInvalid.Withf(`Name: "self" stands for the caller's own policies; choose another`)
	case w.Task != "" && w.Group == "", w.Group != "" && w.Job == "", w.Job != "" && w.Namespace == "":
		return ErrInvalid.Withf("a policy's task needs its group, a group its job, and a job its namespace")
	}
	return cmp.Or(checkACLNames("Name", p.Name), checkACLText("Description", p.Description))
}

// Validate checks a role in itself.
func (r *ACLRole) Validate() error {
	if len(r.Policies) == 0 {
		return ErrInvalid.Withf("Policies: a role needs at least one")
	}
	return cmp.Or(checkACLNames("Name", r.Name), checkACLText("Description", r.Description), checkACLNames("Policies", r.Policies...))
}

// Validate checks a token in itself.
func (t *ACLToken) Validate() error {
	switch links := len(t.Policies) + len(t.Roles); {
	case t.Type != TokenClient && t.Type != TokenManagement:
		return ErrInvalid.Withf(`Type: %.40q is not "client" or "management"`, t.Type)
	case t.Type == TokenClient && links == 0:
		return ErrInvalid.Withf("a client token needs at least one policy or role")
	case t.Type == TokenManagement && links > 0:
		return ErrInvalid.Withf("a management token has every right, and takes no policies or roles")
	case t.AccessorID != "" && !ids.IsUUID(t.AccessorID):
		return ErrInvalid.Withf("AccessorID: %.40q is not a UUID", t.AccessorID)
	}
	return cmp.Or(checkACLText("Name", t.Name), checkACLNames("Policies", t.Policies...), checkACLNames("Roles", t.Roles...))
}

func checkACLNames(field string, names ...string) error {
	if len(names) > maxACLLinks {
		return ErrInvalid.Withf("%s: there are %d, and the limit is %d", field, len(names), maxACLLinks)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !aclName.MatchString(name) }); i >= 0 {
		return ErrInvalid.Withf("%s: %.140q is not a name of 1 to 128 letters, digits and dashes", field, names[i])
	}
	return nil
}

func checkACLText(field, text string) error {
	if len(text) > maxACLTextBytes {
		return ErrInvalid.Withf("%s: it is %d bytes long, and the limit is %d", field, len(text), maxACLTextBytes)
	}
	return nil
}
