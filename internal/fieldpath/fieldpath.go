// Package fieldpath collects findings about a record while it is walked, each
// with its place as a job file spells it. Places are only formatted when there
// is something to say, so walking a sound record costs next to nothing.
package fieldpath

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxFindings bounds a List.
const MaxFindings = 100

const maxQuotedBytes = 120

// Path is a stack of blocks. The zero value is the top of the record.
type Path struct{ blocks []block }

type block struct {
	name, label string
	labelled    bool
	index       int
}

// Enter goes into a block that appears once.
func (p *Path) Enter(name string) { p.push(block{name: name}) }

// EnterLabelled goes into a block such as `group "web"`.
func (p *Path) EnterLabelled(name, label string) {
	p.push(block{name: name, label: label, labelled: true})
}

// EnterNth goes into one of a run of blocks without labels: index 0 is
// `constraint`, and index 1 is `constraint #2`.
func (p *Path) EnterNth(name string, index int) { p.push(block{name: name, index: index}) }

func (p *Path) push(b block) {
	if p.blocks == nil {
		p.blocks = make([]block, 0, 6)
	}
	p.blocks = append(p.blocks, b)
}

// Leave undoes the latest Enter.
func (p *Path) Leave() { p.blocks = p.blocks[:len(p.blocks)-1] }

// To spells the way to a field of the current block, or to the block itself if
// field is empty.
func (p *Path) To(field string) []string {
	var steps []string
	for _, b := range p.blocks {
		switch {
		case b.labelled:
			steps = append(steps, b.name+" "+strconv.Quote(clip(b.label)))
		case b.index > 0:
			steps = append(steps, b.name+" #"+strconv.Itoa(b.index+1))
		default:
			steps = append(steps, b.name)
		}
	}
	if field != "" {
		steps = append(steps, field)
	}
	return steps
}

// Quote returns a user's text in quotes, cut short if it is long.
func Quote[S ~string](text S) string { return strconv.Quote(clip(string(text))) }

func clip(text string) string {
	if len(text) <= maxQuotedBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxQuotedBytes], "") + "..."
}

// Finding is something to say about one place.
type Finding = struct {
	Field   []string
	Message string
}

// List holds the first MaxFindings findings, and counts the rest.
type List[F ~Finding] struct {
	kept    []F
	omitted int
	said    map[string]int // how often AddOnce was given each message
}

// Add records a finding about a field of the current block.
func (l *List[F]) Add(at *Path, field, format string, args ...any) {
	if len(l.kept) == MaxFindings {
		l.omitted++
		return
	}
	l.kept = append(l.kept, F{Field: at.To(field), Message: fmt.Sprintf(format, args...)})
}

// AddOnce is Add for a message that may be true of many places: it is kept for
// the first, with a count of the others.
func (l *List[F]) AddOnce(at *Path, field, message string) {
	if l.said == nil {
		l.said = map[string]int{}
	}
	if l.said[message]++; l.said[message] == 1 {
		l.Add(at, field, "%s", message)
	}
}

// Len returns the number of findings, kept or not.
func (l *List[F]) Len() int { return len(l.kept) + l.omitted }

// All returns the findings, and then one that counts any left out.
func (l *List[F]) All() []F {
	var all []F
	for _, kept := range l.kept {
		finding := Finding(kept)
		if times := l.said[finding.Message]; times > 1 {
			finding.Message += fmt.Sprintf(" (here and in %d more)", times-1)
		}
		all = append(all, F(finding))
	}
	if l.omitted > 0 {
		all = append(all, F{Message: fmt.Sprintf("and %d more", l.omitted)})
	}
	return all
}
