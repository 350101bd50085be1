package acl

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/structs"
)

const maxRulesBytes = 256 << 10

// Policy is what the rules of a policy grant.
type Policy struct {
	grants   []grant
	Warnings []structs.Problem // of what has no effect
}

// scope is a kind of thing that rights are on.
type scope uint8

const (
	namespaces scope = iota
	variables        // named as variableName has it
	pools
	volumes
	nodes // These three have no names.
	agents
	operator
	scopeCount
)

// grant gives capabilities on the names that match a pattern.
type grant struct {
	scope   scope
	pattern string
	allowed Capability
}

func variableName(namespace, path string) string { return namespace + "\x00" + path }

// blockKinds are the blocks of a policy. Those with no words have no effect.
var blockKinds = map[string]struct {
	scope    scope
	words    *vocabulary
	labelled bool
}{
	"namespace": {namespaces, &namespaceWords, true}, "node_pool": {pools, &poolWords, true}, "host_volume": {volumes, &volumeWords, true},
	"node": {nodes, &plainWords, false}, "agent": {agents, &plainWords, false}, "operator": {operator, &operatorWords, false},
	"quota": {}, "plugin": {}, "sentinel": {},
}

var namePattern = regexp.MustCompile(`^[^\x00-\x20]{1,128}$`)

// Parse reads a policy's rules. Anything that it does not know is an error, as it might have been meant to deny.
func Parse(rules string) (*Policy, error) {
	if len(rules) > maxRulesBytes {
		return nil, structs.ErrInvalid.Withf("Rules: they are %d bytes long, and the limit is %d", len(rules), maxRulesBytes)
	}
	blocks, err := parseEntries(rules)
	if err == nil && len(blocks) == 0 {
		err = errors.New(`there are none; give a block such as namespace "default" { policy = "read" }`)
	}
	p := &Policy{}
	for i := 0; err == nil && i < len(blocks); i++ {
		err = p.addBlock(blocks[i])
	}
	if err != nil {
		return nil, structs.ErrInvalid.Withf("Rules: %.1000s", err.Error())
	}
	return p, nil
}

func (p *Policy) addBlock(block entry) error {
	kind, known := blockKinds[block.key]
	switch {
	case !known:
		return block.faultf("unknown block%s", suggest.Hint(block.key, slices.Sorted(maps.Keys(blockKinds))))
	case !block.isBlock:
		return block.faultf("must be a block")
	case kind.words == nil:
		p.warn(block, "drover has none, so this has no effect")
		return nil
	case !kind.labelled:
		return p.addGrant(grant{scope: kind.scope}, kind.words, block)
	case kind.scope == namespaces && !slices.ContainsFunc(block.entries, isLabel):
		return p.addGrant(grant{scope: namespaces, pattern: structs.DefaultNamespace}, kind.words, block)
	}
	return eachLabel(block, func(named entry) error {
		return p.addGrant(grant{scope: kind.scope, pattern: named.key}, kind.words, named)
	})
}

// isLabel tells a namespace's name from the keys of a block that has none.
func isLabel(e entry) bool {
	isPath := func(e entry) bool { return e.key == "path" }
	return e.isBlock && (e.key != "variables" || !slices.ContainsFunc(e.entries, isPath))
}

func eachLabel(block entry, add func(named entry) error) error {
	if len(block.entries) == 0 || slices.ContainsFunc(block.entries, func(e entry) bool { return !e.isBlock }) {
		return block.faultf(`needs a name, as in %s "*" { ... }`, block.key)
	}
	for _, named := range block.entries {
		if !namePattern.MatchString(named.key) {
			return block.faultf("%.140q is not a name of 1 to 128 characters with no spaces", named.key)
		}
		if err := add(named); err != nil {
			return err
		}
	}
	return nil
}

func (p *Policy) addGrant(g grant, words *vocabulary, block entry) error {
	if len(block.entries) == 0 {
		return block.faultf("the block is empty; give it a policy or capabilities")
	}
	for _, e := range block.entries {
		var allowed Capability
		var err error
		switch {
		case e.key == "policy" && words.policies != nil:
			allowed, err = p.readWords(e, words.policies)
		case e.key == "capabilities" && words.capabilities != nil:
			allowed, err = p.readWords(e, words.capabilities)
		case e.key == "variables" && g.scope == namespaces:
			err = p.addVariables(g.pattern, e)
		default:
			err = e.faultf("unknown key in %.80s%s", block.key, suggest.Hint(e.key, []string{"policy", "capabilities", "variables"}))
		}
		if err != nil {
			return err
		}
		g.allowed |= allowed
	}
	p.grants = append(p.grants, g)
	return nil
}

func (p *Policy) addVariables(namespace string, block entry) error {
	if len(block.entries) == 0 {
		return block.faultf(`needs a block such as path "*" { capabilities = ["read"] }`)
	}
	for _, e := range block.entries {
		if e.key != "path" {
			return e.faultf("unknown key in variables, which has only path blocks")
		}
		err := eachLabel(e, func(path entry) error {
			if strings.HasPrefix(path.key, "/") {
				return path.faultf("no variable's path starts with a slash, so this would match none")
			}
			return p.addGrant(grant{scope: variables, pattern: variableName(namespace, path.key)}, &variableWords, path)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Policy) readWords(e entry, meanings map[string]Capability) (allowed Capability, _ error) {
	if e.isBlock {
		return 0, e.faultf("must be text in quotes, not a block")
	}
	for _, word := range e.texts {
		meaning, known := meanings[word]
		if !known {
			choices := slices.Sorted(maps.Keys(meanings))
			return 0, e.faultf("%.80q is not one of %s%s", word, strings.Join(choices, ", "), suggest.Hint(word, choices))
		}
		if meaning == inert {
			p.warn(e, word+" has no effect in drover")
		}
		allowed |= meaning
	}
	return allowed, nil
}

func (p *Policy) warn(e entry, text string) {
	p.Warnings = append(p.Warnings, structs.Problem{Message: e.remark(text)})
}
