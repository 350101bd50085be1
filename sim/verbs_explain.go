package sim

import (
	"regexp"
	"strings"

	"github.com/drover-sched/drover/structs"
)

var shortID = regexp.MustCompile(`([Ee]valuation|deployment|[Aa]llocation) [0-9a-f]{8}\b`)

// say prints a sentence without its IDs, which a script's reader has no use for.
func (p *Player) say(depth int, text string) {
	p.print("%s%s", strings.Repeat("  ", depth), shortID.ReplaceAllString(text, "$1 ID"))
}

func (p *Player) explain(w *words) func() error {
	req := structs.ExplainRequest{Key: p.jobKey(w.next("job"))}
	setText(w, "node", &req.Node)
	return func() error {
		e, err := p.cluster.ExplainJob(req)
		if err != nil {
			return err
		}
		p.say(0, e.Summary)
		for _, s := range e.Shortfalls {
			p.say(s.Depth, string(s.Cause)+": "+s.Text)
			for _, rule := range s.Rules {
				p.say(s.Depth+1, rule.Text)
			}
			for _, miss := range s.Nearest {
				p.say(s.Depth+1, "nearest: "+miss.Text)
			}
		}
		for _, verdict := range e.Node {
			p.say(0, verdict.Text)
		}
		for _, s := range e.Suggestions {
			p.say(0, "try: "+s.Text)
		}
		return nil
	}
}

// heed applies one of a job's suggestions, counted from 1.
func (p *Player) heed(w *words) func() error {
	key, nth := p.jobKey(w.next("job")), 1
	w.setInt("suggestion", &nth)
	return func() error {
		e, err := p.cluster.ExplainJob(structs.ExplainRequest{Key: key})
		if err != nil {
			return err
		}
		if nth < 1 || nth > len(e.Suggestions) {
			p.print("no such suggestion")
			return nil
		}
		p.say(0, e.Suggestions[nth-1].Text)
		return p.cluster.ApplySuggestion(key, e.Suggestions[nth-1])
	}
}

func (p *Player) explainAlloc(w *words) func() error {
	choose := w.selector()
	return func() error {
		var all []*structs.Allocation
		for _, alloc := range p.cluster.State().Allocations("", 0) {
			all = append(all, alloc)
		}
		for _, alloc := range choose(all) {
			e, err := p.cluster.ExplainAllocation(alloc.ID)
			if err != nil {
				return err
			}
			p.say(0, e.Summary)
			p.sayLinks("placed", e.Placed)
			p.sayLinks("stopped", e.Stopped)
		}
		return nil
	}
}

func (p *Player) sayLinks(part string, links []structs.Link) {
	for _, link := range links {
		p.say(1, part+", "+string(link.Kind)+": "+link.Text)
	}
}
