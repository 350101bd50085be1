package jobspec

import (
	"fmt"
	"slices"
	"strconv"
)

// place records where a block or an argument is written. Its children go by
// the names that [structs.Problem] uses: `group "web"`, `constraint #2`, `cpu`.
type place struct {
	line     int
	name     string
	parent   *place
	children map[string]*place
	repeats  map[string]int
}

// inheritedBlocks apply inside the groups and tasks below them.
var inheritedBlocks = []string{"update", "migrate", "reschedule", "restart", "vault", "disruption", "fallback"}

// add records a child; a name that is taken gets a number.
func (p *place) add(name string, line int) *place {
	child := &place{line: line}
	p.adopt(name, child)
	return child
}

func (p *place) adopt(name string, child *place) {
	if p.children == nil {
		p.children, p.repeats = map[string]*place{}, map[string]int{}
	}
	p.repeats[name]++
	if n := p.repeats[name]; n > 1 {
		name = fmt.Sprintf("%s #%d", name, n)
	}
	child.name, child.parent = name, p
	p.children[name] = child
}

// path returns the names that lead from the job to p.
func (p *place) path() []string {
	if p.parent == nil {
		return nil
	}
	return append(p.parent.path(), p.name)
}

// find follows a path for as far as it is written.
func (p *place) find(path []string) *place {
	found, _ := p.follow(path)
	return found
}

// follow also returns how many names of the path it did not find.
func (p *place) follow(path []string) (found *place, missing int) {
	if len(path) == 0 {
		return p, 0
	}
	found, missing = p, len(path)
	if child := p.children[path[0]]; child != nil {
		found, missing = child.follow(path[1:])
	}
	if p.parent != nil && slices.Contains(inheritedBlocks, path[0]) {
		if outer, outerMissing := p.parent.follow(path); outerMissing < missing {
			return outer, outerMissing
		}
	}
	return found, missing
}

// labelled spells a block's header: `group "web"`.
func labelled(kind string, labels ...string) string {
	for _, label := range labels {
		kind += " " + strconv.Quote(label)
	}
	return kind
}
