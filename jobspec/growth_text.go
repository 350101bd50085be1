package jobspec

import (
	"math"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
)

// Estimates for the functions whose cost depends on a language in a string.

var (
	formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)
	verbIndex  = regexp.MustCompile(`\[([0-9]+)\]`)
	digits     = regexp.MustCompile(`[0-9]+`)
)

// formattedAsNumbers returns the arguments of format that it converts to numbers.
func formattedAsNumbers(args []cty.Value) (numbers []cty.Value) {
	next, seen := 1, map[int]bool{}
	for _, verb := range formatVerb.FindAllString(args[0].AsString(), -1) {
		if verb == "%%" {
			continue
		}
		if index := verbIndex.FindStringSubmatch(verb); index != nil {
			next, _ = strconv.Atoi(index[1])
		}
		if next > 0 && next < len(args) && !seen[next] && strings.ContainsAny(verb, "bdoxXeEfgG") {
			seen[next] = true
			numbers = append(numbers, args[next])
		}
		next++
	}
	return numbers
}

// formatWork counts widths and precisions, and supposes that each verb with
// an index prints the largest argument.
func formatWork(args []cty.Value, perElement bool) float64 {
	rows, largest, row := 1.0, 0.0, size(args[0])
	for _, arg := range args[1:] {
		each := size(arg)
		if n := length(arg); perElement && n > 0 {
			rows, each = max(rows, n), each/n
		}
		largest, row = max(largest, each), row+each
	}
	for _, verb := range formatVerb.FindAllString(args[0].AsString(), -1) {
		if strings.Contains(verb, "[") {
			row += largest
		}
		for _, width := range digits.FindAllString(verb, -1) {
			n, _ := strconv.ParseFloat(width, 64) // infinite if out of range
			row += n
		}
	}
	return rows * row
}

// regexWork adds the cost of matching to the size of the replacements.
func (e *evaluator) regexWork(text, pattern, replacement string) float64 {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0 // the function reports it
	}
	program, _ := syntax.Compile(parsed.Simplify())
	work := float64(len(text)) * float64(len(program.Inst)) / 4
	if work > maxWork {
		return work
	}
	matches, ok := e.countMatches(regexp.MustCompile(pattern), text)
	if !ok {
		return math.Inf(1)
	}
	return work + float64(matches)*float64(len(replacement)) + float64(strings.Count(replacement, "$"))*float64(len(text))
}

// countMatches asks for twice as many each time, because each match may scan
// all the text, and a search cannot be interrupted.
func (e *evaluator) countMatches(pattern *regexp.Regexp, text string) (matches int, ok bool) {
	for most := 16; most <= maxWork/valueWork; most *= 2 {
		start := time.Now()
		if n := len(pattern.FindAllStringIndex(text, most)); n < most {
			return n, true
		}
		if 4*time.Since(start) > time.Until(e.deadline) {
			break
		}
	}
	return 0, false
}

var yamlAnchor = regexp.MustCompile(`[&*][\w-]+`)

// yamlExpansion bounds the factor by which aliases can grow a document.
func yamlExpansion(text string) float64 {
	counts := map[string]float64{}
	for _, mark := range yamlAnchor.FindAllString(text, -1) {
		counts[mark]++
	}
	factor := 1.0
	for mark, definitions := range counts {
		if name, ok := strings.CutPrefix(mark, "&"); ok {
			factor *= math.Pow(1+counts["*"+name], definitions)
		}
	}
	return factor
}

// yamlDepth estimates nesting that needs no indentation: brackets, and "- - -".
func yamlDepth(text string) (deepest int) {
	brackets, dashes := 0, 0
	for i, c := range text {
		switch c {
		case '[', '{':
			brackets++
		case ']', '}':
			brackets = max(brackets-1, 0)
		case '-', '?':
			if strings.HasPrefix(text[i+1:], " ") {
				dashes++
			}
		case '\n':
			dashes = 0
		}
		deepest = max(deepest, brackets+dashes)
	}
	return deepest
}
