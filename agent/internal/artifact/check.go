package artifact

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/structs"
)

var reference = regexp.MustCompile(`\$\{[^}]*\}`)

// Check finds what would stop an artifact from being fetched, and options that
// mean nothing. What a node has yet to interpolate is given the benefit of the
// doubt. Each problem's field is relative to the artifact block.
func Check(a structs.Artifact) []structs.Problem {
	if strings.HasPrefix(a.Source, "${") {
		return nil
	}
	names := slices.Sorted(maps.Keys(a.Options))
	src, err := parseSource(settled(a))
	if err != nil {
		return []structs.Problem{{Field: []string{"source"}, Message: err.Error()}}
	}
	effect := "it is sent to the server in the URL's query"
	if src.git {
		effect = "it has no effect on git"
	}
	var problems []structs.Problem
	for _, name := range names {
		if known := src.knownOptions(); !slices.Contains(known, name) {
			problems = append(problems, structs.Problem{
				Field: []string{"options", name}, Message: "unknown option; " + effect + suggest.Hint(name, known),
			})
		}
	}
	if src.git && len(a.Headers) > 0 && !isHTTP(src.url) {
		problems = append(problems, structs.Problem{Field: []string{"headers"}, Message: "headers are sent only over HTTP"})
	}
	return problems
}

// settled returns an artifact with something harmless for all that is not known yet.
func settled(a structs.Artifact) structs.Artifact {
	isOpen := func(text string) bool { return strings.Contains(text, "${") }
	unsure := isOpen(a.Source) || isOpen(a.Options["archive"])
	a.Options = maps.Clone(a.Options)
	maps.DeleteFunc(a.Options, func(_, value string) bool { return isOpen(value) })
	address, query, _ := strings.Cut(a.Source, "?")
	params := slices.DeleteFunc(strings.Split(query, "&"), isOpen)
	if unsure && a.Options["archive"] == "" {
		params = append(params, "archive=tar") // which suits every mode
	}
	a.Source = reference.ReplaceAllString(address, "1") + "?" + strings.Join(params, "&")
	return a
}
