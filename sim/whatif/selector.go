package whatif

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Selector picks nodes. It is terms between commas, each a node's name or ID, or KEY=VALUE
// with a key of name, id, datacenter, class, pool, meta.NAME or attr.NAME. Names and values
// may be patterns, as for [path.Match]. A node must match one term of each key:
//
//	web-1,web-2
//	datacenter=east,meta.rack=r7,meta.rack=r8
//
// A term that matches no node is an error.
type Selector string

// shortIDLength is how much of an ID the command line prints.
const shortIDLength = 8

var references = map[string]string{
	"name": "node.unique.name", "id": "node.unique.id", "datacenter": "node.datacenter", "class": "node.class", "pool": "node.pool",
}

type term struct {
	key, pattern string
	bare         bool   // it had no key, so it may be an ID
	reference    string // for [structs.Node.Resolve]
}

// in returns the nodes that it picks, in order of name.
func (s Selector) in(st *state.Snapshot) ([]*structs.Node, error) {
	all := slices.SortedStableFunc(st.Nodes(""), func(a, b *structs.Node) int {
		return cmp.Compare(a.Name, b.Name)
	})
	byKey := map[string][]term{}
	for text := range strings.SplitSeq(string(s), ",") {
		t, err := parseTerm(text)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(all, t.matches) {
			return nil, t.noMatch(all)
		}
		byKey[t.key] = append(byKey[t.key], t)
	}
	for _, terms := range byKey {
		all = slices.DeleteFunc(all, func(node *structs.Node) bool {
			return !slices.ContainsFunc(terms, func(t term) bool { return t.matches(node) })
		})
	}
	if len(all) == 0 {
		return nil, structs.ErrNotFound.Withf("no node matches all of %q", s)
	}
	return all, nil
}

func parseTerm(text string) (term, error) {
	key, pattern, keyed := strings.Cut(text, "=")
	if !keyed {
		key, pattern = "name", text
	}
	t := term{key: strings.TrimPrefix(strings.TrimSpace(key), "node."), pattern: strings.TrimSpace(pattern), bare: !keyed}
	t.reference = "${" + cmp.Or(references[t.key], t.key) + "}"
	if references[t.key] == "" && !strings.HasPrefix(t.key, "meta.") && !strings.HasPrefix(t.key, "attr.") {
		return t, structs.ErrInvalid.Withf("nodes cannot be selected by %q; use name, id, datacenter, class, pool, meta.NAME or attr.NAME", t.key)
	}
	if _, err := path.Match(t.pattern, ""); err != nil || t.bare && t.pattern == "" {
		return t, structs.ErrInvalid.Withf("%q is not a name or a pattern, such as web-1, web-* or meta.rack=r7", t.pattern)
	}
	return t, nil
}

func (t term) matches(node *structs.Node) bool {
	if (t.bare || t.key == "id") && (node.ID == t.pattern || len(t.pattern) == shortIDLength && looksLikeUUID(node.ID) && strings.HasPrefix(node.ID, t.pattern)) {
		return true
	}
	value, has := node.Resolve(t.reference)
	// A slash is like any other character here.
	fits, _ := path.Match(strings.ReplaceAll(t.pattern, "/", "\x00"), strings.ReplaceAll(value, "/", "\x00"))
	return has && (fits || value == t.pattern)
}

func looksLikeUUID(id string) bool { return len(id) == 36 && id[shortIDLength] == '-' }

func (t term) noMatch(nodes []*structs.Node) error {
	var values []string
	for _, node := range nodes {
		if value, has := node.Resolve(t.reference); has && value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	switch values = slices.Compact(values); {
	case t.bare:
		return structs.ErrNotFound.Withf("no node is named %q%s", t.pattern, suggest.Hint(t.pattern, values))
	case len(values) == 0:
		return structs.ErrNotFound.Withf("no node has any %s", t.key)
	}
	return structs.ErrNotFound.Withf("no node has %s=%s; there are %s", t.key, t.pattern, someOf(values))
}

func namesOf(nodes []*structs.Node) string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return words.Count(len(nodes), "node") + ": " + someOf(names)
}

// someOf lists the first few, and counts the rest.
func someOf(words []string) string {
	const few = 5
	if len(words) <= few {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:few], ", "), len(words)-few)
}
