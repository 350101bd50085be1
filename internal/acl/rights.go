package acl

import (
	"cmp"
	"slices"
	"strings"
)

// rights is some policies together. It never changes.
//
// Grants with the same pattern add up. Of the patterns that match a name, only the
// closest counts: the name itself, or else the one that spells out most of it.
type rights [scopeCount][]compiledGrant // closest first

type compiledGrant struct {
	grant
	parts []string // of the pattern, between its stars
}

func compile(grants []grant) *rights {
	merged := map[grant]Capability{}
	for _, g := range grants {
		merged[grant{scope: g.scope, pattern: g.pattern}] |= g.allowed
	}
	r := &rights{}
	for g, allowed := range merged {
		g.allowed = allowed
		r[g.scope] = append(r[g.scope], compiledGrant{g, strings.Split(g.pattern, "*")})
	}
	for _, list := range r {
		slices.SortFunc(list, closerFirst)
	}
	return r
}

// closerFirst lets a denial win between globs that are equally close.
func closerFirst(a, b compiledGrant) int {
	spelt := func(g compiledGrant) int { return len(g.pattern) - len(g.parts) }
	isGlob := func(g compiledGrant) int { return min(len(g.parts)-1, 1) }
	return cmp.Or(isGlob(a)-isGlob(b), spelt(b)-spelt(a), cmp.Compare(b.allowed&deny, a.allowed&deny), cmp.Compare(a.pattern, b.pattern))
}

func (g compiledGrant) matches(name string) bool {
	last := len(g.parts) - 1
	if last == 0 {
		return name == g.pattern
	}
	rest, ok := strings.CutPrefix(name, g.parts[0])
	for i := 1; ok && i < last; i++ {
		_, rest, ok = strings.Cut(rest, g.parts[i])
	}
	return ok && strings.HasSuffix(rest, g.parts[last])
}

func (r *rights) on(s scope, name string) Capability {
	for _, g := range r[s] {
		if g.matches(name) {
			return g.allowed
		}
	}
	return 0
}

// anywhere reports whether some name may have a capability.
func (r *rights) anywhere(s scope, wanted Capability) bool {
	return slices.ContainsFunc(r[s], func(g compiledGrant) bool { return g.allowed.has(wanted) })
}

// someVariables reports whether some variable of a namespace may have a capability.
func (r *rights) someVariables(namespace string, wanted Capability) bool {
	return slices.ContainsFunc(r[variables], func(g compiledGrant) bool {
		pattern, _, _ := strings.Cut(g.pattern, "\x00")
		return g.allowed.has(wanted) && compiledGrant{grant{pattern: pattern}, strings.Split(pattern, "*")}.matches(namespace)
	})
}
